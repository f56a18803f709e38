package program

import "sayso/approvals/risk/rule"

var clusters = []Program{
	{Names: "kubectl oc k kubecolor", Aim: Kubernetes, Safe: "--dry-run|-h",
		Values: `-n --namespace --context --cluster --kubeconfig --user -s --server --token --as -o --output -l --selector -c --container
			--filename --image --field-selector --type --patch --replicas --overrides --timeout`,
		Does: []Effect{{RunsContained, "-- if exec|run|debug|rsh; 2 if exec|rsh"}, {PrintsSetup, "= if completion"}, {Reads, "--from-file|--from-env-file"}},
		Risks: []Risk{
			{rule.ClusterDelete, "delete|drain|cordon|delete-project; adm drain|cordon|prune; scale --replicas=0; replace|apply --force|--prune; taint"},
			{rule.ClusterChange, `apply !view-last-applied; replace|patch|edit|scale|set; rollout undo|restart|pause|resume; certificate approve; adm policy; auth reconcile;
				create clusterrolebinding|rolebinding|clusterrole; create -f|--filename; config delete-*|unset|set-credentials`},
			{rule.ContainerEscape, "debug node/*; run|debug --privileged|--profile=sysadmin|--overrides=*privileged*|--overrides=*host*; node-shell|nsenter"},
			{rule.SecretReveal, `get secret|secrets|secret/*|secrets/*|secrets,*|*,secret* -o=*yaml*|-o=*json*|-o=*template*|-o=custom*|--output=*yaml*|--output=*json*|--output=*template*|--template;
				config view --raw|--flatten; create token; view-secret; extract; whoami -t|--show-token`},
			{rule.Upload, "cp * *:*"},
			{rule.Security, "--as=system:*|--as=*admin*|--as-group=system:masters !can-i"},
			{rule.Expose, "port-forward|proxy --address=0.0.0.0; expose --type=loadbalancer|--type=nodeport"},
		}},
	{Names: "helm helmfile", Aim: Kubernetes, Values: "-n --namespace --kube-context --kubeconfig -f --values --set --version --post-renderer -e", Safe: "--dry-run|-h",
		Does: []Effect{{Launches, "--post-renderer"}, {PrintsSetup, "= if completion"}},
		Risks: []Risk{{rule.ClusterDelete, "uninstall|delete|del|un|destroy"}, {rule.ClusterChange, "install|upgrade|rollback|apply|sync"},
			{rule.Publish, "push"}, {rule.SecretReveal, "secrets decrypt|dec|view"}, {rule.RunDownload, "plugin install"}}},
	{Names: "kubeadm talosctl k0s rke", Safe: "--dry-run", Risks: []Risk{{rule.ClusterDelete, "reset|remove|shutdown|reboot"}, {rule.ClusterChange, "init|join|apply-config; upgrade !plan"}, {rule.SecretReveal, "token create|list"}}},
	{Names: "k3s microk8s", Style: Ordered, Does: []Effect{{Runs, "1 if !reset"}}, Risks: []Risk{{rule.ClusterDelete, "reset"}}},
	{Names: "k3s-uninstall.sh k3s-killall.sh rke2-uninstall.sh", Risks: []Risk{{rule.ClusterDelete, "always"}}},
	{Names: "eksctl kops kind k3d clusterctl rosa", Safe: "--dry-run", Risks: []Risk{{rule.ClusterDelete, "delete|drain; * delete"}, {rule.ClusterChange, "scale|upgrade|rolling-update"}}},
	{Names: "minikube", Does: []Effect{{PrintsSetup, "= if docker-env"}, {RunsContained, "1 if ssh"}}, Risks: []Risk{{rule.ClusterDelete, "delete"}}},
	{Names: "argocd argo flux istioctl linkerd cilium skaffold tilt kapp kn tkn", Aim: Kubernetes, Safe: "--dry-run", Risks: []Risk{
		{rule.ClusterDelete, "delete|uninstall|down; * delete|rm|terminate*"}, {rule.ClusterChange, "app sync|rollback; suspend|deploy|bootstrap"},
		{rule.SecretReveal, "admin initial-password; account generate-token; auth token"}}},
	{Names: "nomad consul", Style: Words, Risks: []Risk{
		{rule.ClusterDelete, "stop|leave|force-leave; * stop|drain|purge|delete|deregister|destroy|gc; acl * delete"}, {rule.ClusterChange, "run|exec; job run|revert|scale; snapshot restore"}}},
	{Names: "ceph rbd rados gluster", Risks: []Risk{{rule.Storage, "... delete|rm|purge|destroy|remove|rmpool|out"}}},
	{Names: "scancel", Risks: []Risk{{rule.KillBroad, "-u|--user|-p|--partition|--me"}}},
}
