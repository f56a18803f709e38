package program

import (
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

const containerValues = `-H --host --context --config -v --volume --mount -e --env --env-file -p --publish --name -w --workdir -u --user
	--network --net --entrypoint --cap-add --cap-drop --security-opt --device --pid --ipc --uts --userns --cgroupns --platform -l --label
	-m --memory --cpus --gpus --restart --add-host --hostname --volumes-from --tmpfs --ulimit --shm-size --log-driver --log-opt --pull --dns
	--file --project-name --profile --filter --format --build-arg --tag --target --secret --output --signal --health-cmd --group-add --runtime`

var containers = []Program{
	{Names: "docker podman nerdctl finch buildah", Values: containerValues, Model: Docker, Aim: DockerHost, Safe: "--dry-run",
		Does: []Effect{
			{RunsContained, "2 if run|exec|create; 2 if container|compose run|exec"},
			{Writes, "-o|--output if save|export"}, {Reads, "1 if cp"}, {Loads, "-f|--file if compose"}, {Writes, "2 if cp"}, {PrintsSetup, "= if completion"},
		},
		Risks: []Risk{
			{rule.ContainerDelete, `* prune; prune; volume|network|service|stack|secret|config|node|pod|machine|context rm|remove; system reset; swarm leave;
				rm|rmi -f|--force|-a|--all|--volumes|-v; container|image rm|remove -f|--force|-a|--all; rm|rmi|stop|kill ... *` + word.Unknown + `*;
				compose down -v|--volumes|--rmi; compose rm; stop|kill -a|--all`},
			{rule.ForceKill, "kill; container|compose kill"},
			{rule.ContainerEscape, `--privileged|--pid=host|--ipc=host|--userns=host|--uts=host|--cgroupns=host|--device=/dev/sd*|--device=/dev/nvme*|--device=/dev/vd*|--device=/dev/*mem|--device=/dev/kmsg|--device=/dev/xvd*|--device=/dev/loop*|--device=/dev/mapper*|--device-cgroup-rule;
				--cap-add=all|--cap-add=*sys_*|--cap-add=*net_admin|--cap-add=*dac_*|--cap-add=*bpf|--security-opt=*unconfined|--security-opt=label*disable|--security-opt=no-new-priv*false|--cap-add=*net_raw|--cap-add=*mknod|--allow=security.insecure;
				run|create --network=host|--net=host|--rootfs; plugin install; volume create -o=device=/*|--opt=device=/*; -H=tcp://*:2375|--host=tcp://*:2375`},
			{rule.Publish, "push; image|manifest|compose push; --push; stack deploy"},
			{rule.ClusterChange, "service update|scale|rollback; node update|demote"},
			{rule.SecretReveal, "swarm join-token|unlock-key; secret inspect --showsecret; ... inspect -f=*.env*|--format=*.env*"},
			{rule.RunDownload, "build http*|git@*; buildx build http*|git@*"},
		}},
	{Names: "docker-compose podman-compose", Values: "-f --file -p --project-name --profile --env-file -e -u --user -w --workdir --entrypoint --name -v --volume",
		Model: Docker, Aim: DockerHost, Safe: "--dry-run",
		Does:  []Effect{{RunsContained, "2 if run|exec"}},
		Risks: []Risk{{rule.ContainerDelete, "down -v|--volumes|--rmi; rm"}, {rule.ForceKill, "kill"}, {rule.Publish, "push"}, {rule.ContainerEscape, "--privileged"}}},
	{Names: "dockerd", Values: "-H --host", Risks: []Risk{{rule.Expose, "-H=tcp:*|--host=tcp:*"}}},
	{Names: "crictl ctr runc", Values: "--mount -n --namespace", Model: Docker, Does: []Effect{{RunsContained, "2 if exec"}},
		Risks: []Risk{{rule.ContainerDelete, "rm|rmi|rmp|delete; * rm|delete|del|remove|prune|kill"}, {rule.ContainerEscape, "--privileged|--net-host"}}},
	{Names: "systemd-nspawn", Values: "-D --directory -M", Risks: []Risk{{rule.ContainerEscape, "-D=/|--directory=/|--capability|--bind=/|--bind=/:*"}}},
	{Names: "skopeo crane oras regctl", Risks: []Risk{{rule.Unpublish, "delete; * delete|rm"}, {rule.Publish, "push; copy|cp|sync * docker://*"}}},
	{Names: "lxc incus", Does: []Effect{{RunsContained, "2 if exec"}},
		Risks: []Risk{{rule.ContainerDelete, "delete|rm|restore; * delete; * * delete"}, {rule.ContainerEscape, "... security.privileged*|source=/; --config=security.privileged*"}}},
	{Names: "lxc-destroy", Risks: []Risk{{rule.ContainerDelete, "always"}}},
	{Names: "distrobox toolbox apptainer singularity", Does: []Effect{{Runs, "-- if enter; 1 if run; 2 if exec"}}, Risks: []Risk{{rule.ContainerDelete, "rm"}}},
	{Names: "vagrant", Values: "-c --command", Does: []Effect{{RunsText, "-c|--command"}}, Risks: []Risk{{rule.ContainerDelete, "destroy; box remove|prune; snapshot delete|restore"}}},
	{Names: "virsh vboxmanage multipass limactl colima qm pct govc orb tart prlctl", Does: []Effect{{RunsContained, "2 if exec|shell"}},
		Risks: []Risk{{rule.ContainerDelete, "destroy|undefine|delete|purge|remove|terminate|unregistervm|factory-reset|*-delete|*-destroy|*.destroy|vol-wipe|snapshot-revert; --delete; controlvm * poweroff|reset"}}},
	{Names: "machinectl", Does: []Effect{{Runs, "2 if shell"}}, Risks: []Risk{{rule.ContainerDelete, "remove|terminate|kill|poweroff"}, {rule.RunInteractive, "shell|login $; shell|login * $"}}},
	{Names: "qemu-img", Values: "-f -O -o -b -F", Does: []Effect{{Formats, "last if convert; 1 if create"}}},
}
