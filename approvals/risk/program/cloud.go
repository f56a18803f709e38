package program

import "sayso/approvals/risk/rule"

var cloud = []Program{
	{Names: "aws", Aim: AWS, Safe: "--dry-run|--dryrun|--generate-cli-skeleton; ... help $; --endpoint-url=http://localhost*|--endpoint-url=http://127.0.0.1*",
		Values: "--profile --region --output --query --endpoint-url --exclude --include",
		Does:   []Effect{{Reads, "--body"}, {Saves, "1 if s3 cp s3://*"}},
		Risks: []Risk{
			{rule.CloudDelete, `s3 rm|rb|mv; s3 sync --delete; * delete|delete-*|batch-delete-*|terminate-*|deregister-*|remove-*|purge-*|destroy-*|stop-*|reboot-*|release-*;
				* detach-*|disassociate-*|disable-*|schedule-key-deletion|close-account|leave-organization|cancel-spot-*|admin-delete-*|force-*|failover-*`},
			{rule.CloudAccess, `iam create-*|attach-*|put-*|add-*|update-*|deactivate-*|set-*|change-password; * authorize-*|revoke-*|add-permission|create-grant;
				* put-bucket-policy|put-bucket-acl|put-object-acl|put-public-access-block|put-key-policy|put-resource-policy|set-repository-policy|modify-*-attribute;
				--acl=public*|--publicly-accessible`},
			{rule.CloudChange, `cloudformation deploy|update-stack|create-stack|execute-change-set; route53 change-*; ssm send-command|start-session; ecs execute-command|update-service;
				lambda update-*; rds modify-*|restore-*; ec2 run-instances; autoscaling set-desired-capacity|update-*; eks update-*; cloudtrail update-*|put-*;
				s3api put-bucket-lifecycle*|put-bucket-versioning; logs put-retention-policy`},
			{rule.SecretReveal, `secretsmanager get-secret-value|batch-get-secret-value; ssm get-parameter* --with-decryption; kms decrypt; configure export-credentials;
				configure get *secret*|*token*|*key*; sts get-session-token|get-federation-token|assume-role*; ec2 get-password-data; sso get-role-credentials;
				* get-login-password|get-login|get-*-token|get-token|generate-*-token|get-*credentials*|get-instance-access-details|download-default-key-pair|create-key-pair;
				apigateway get-api-key* --include-value*; cognito-idp describe-user-pool-client; lambda get-function-configuration`},
			{rule.SecretChange, "secretsmanager put-*|update-*|rotate-*; ssm put-parameter --overwrite; configure set *secret*|*key*|credential_process"},
			{rule.Upload, "s3 cp|sync * s3://*; s3api put-object|upload-part"},
			{rule.SendMessage, "ses|sesv2 send-*; sns publish"},
		}},
	{Names: "gcloud", Aim: GoogleCloud, Values: "--project --account --configuration --format --filter --zone --region --command", Safe: "--dry-run; help",
		Does: []Effect{{RunsText, "--command"}},
		Risks: []Risk{
			{rule.CloudDelete, "... delete|destroy|rm|stop|reset|disable|purge|unlink|detach-disk|delete-*|abandon-instances !config; storage rsync --delete-unmatched-destination-objects"},
			{rule.CloudAccess, "... add-iam-policy-binding|remove-iam-policy-binding|set-iam-policy|add-metadata|set-password; ... keys|firewall-rules create|update; auth revoke"},
			{rule.CloudChange, "... resize|patch|restore|failover|rollback|update-traffic|upgrade"},
			{rule.Publish, "... deploy"},
			{rule.SecretReveal, "... print-access-token|print-identity-token|print-refresh-token|config-helper; ... versions access; ... kms decrypt; ... get-key-string|reset-windows-password; auth describe"},
			{rule.Upload, "storage cp|mv|rsync * gs://*; compute scp * *:*"},
		}},
	{Names: "gsutil", Aim: GoogleCloud, Values: "-o -h -u", Safe: "rsync -n", Does: []Effect{{Saves, "1 if cp gs://*; =- if cat"}}, Risks: []Risk{
		{rule.CloudDelete, "rm|rb; rsync -d"}, {rule.CloudAccess, "iam|acl|defacl ch|set"}, {rule.Upload, "cp|mv|rsync * ... gs://*"}}},
	{Names: "bq", Aim: GoogleCloud, Safe: "--dry_run", Does: []Effect{{RunsSQL, "all if query"}}, Risks: []Risk{{rule.DataDestroy, "rm|truncate; load|query --replace"}}},
	{Names: "az", Aim: Azure, Values: "--subscription -o --output --query", Safe: "--dry-run|--dryrun|--what-if|-h; ... what-if", Risks: []Risk{
		{rule.CloudDelete, "... delete|delete-batch|purge|remove|deallocate|stop|restart !extension|config"},
		{rule.CloudAccess, "role assignment|definition create|update; ... create-for-rbac|set-policy|set-permission; ... credential reset; ... nsg rule create|update; ... firewall-rule create; vm open-port; vm user update"},
		{rule.CloudChange, "deployment * create; ... run-command invoke; ... failover|swap|scale|reimage|redeploy|upgrade"},
		{rule.Publish, "... deploy|up"},
		{rule.SecretReveal, "keyvault secret show|download; account get-access-token; ... keys|appsettings|connection-string list; ... credential show; ... show-connection-string|list-keys|generate-sas|list-publishing-*; --expose-token|--show-secrets; aks get-credentials --admin"},
		{rule.SecretChange, "keyvault secret set; ... keys renew|regenerate"},
		{rule.Upload, "storage ... upload|upload-batch|sync"}}},
	{Names: "azcopy", Safe: "--dry-run", Risks: []Risk{{rule.CloudDelete, "remove|rm; --delete-destination"}, {rule.Upload, "copy|cp|sync * http*"}}},
	{Names: "azd", Aim: Azure, Risks: []Risk{{rule.CloudDelete, "down"}, {rule.Publish, "up|deploy|provision !--preview"}}},
	{Names: "s3cmd s5cmd mc mcli b2 ossutil", Safe: "--dry-run|-n", Risks: []Risk{
		{rule.CloudDelete, "rm|rb|del|delete*; --delete-removed|--delete|--remove"}, {rule.Upload, "put|upload*|pipe|mirror; cp|sync|mv * *://*|*/*"},
		{rule.CloudAccess, "setacl|setpolicy; anonymous|policy set"}}},
	{Names: "rclone", Values: "--config --exclude --include --filter", Safe: "-n|--dry-run",
		Does: []Effect{{DeletesTree, "1 if purge|delete !*:*; 2 if sync !*:*"}},
		Risks: []Risk{{rule.CloudDelete, "delete|deletefile|purge|cleanup|rmdirs|dedupe|sync|bisync|move|moveto"}, {rule.Upload, "copy|copyto * *:*; rcat"},
			{rule.Expose, "serve|link"}, {rule.SecretReveal, "config show|dump"}}},
	{Names: "doctl hcloud linode-cli linode vultr-cli scw oci ibmcloud openstack aliyun civo exo upctl ovhai yc nova databricks confluent", Safe: "--dry-run", Risks: []Risk{
		{rule.CloudDelete, "... delete|delete-*|*-delete|destroy|rm|terminate|rebuild|poweroff|power-off|shutdown|reboot|stop|bulk-delete|purge"},
		{rule.SecretReveal, "auth token; ... get-secret|oauth-tokens|secret-bundle|reset-password; token issue; ... kubeconfig show; databases connection; secret* ... access|get"}}},

	{Names: "terraform tofu terragrunt", Aim: Terraform, Style: Words, Values: "-chdir -var -var-file -target -out -state", Safe: "-dry-run",
		Risks: []Risk{
			{rule.CloudDelete, "destroy|destroy-all; apply -destroy; run-all|run destroy; workspace delete; state rm"},
			{rule.CloudChange, "apply|apply-all|taint|force-unlock|import; run-all|run apply; state push|mv|replace-provider; init -force-copy"},
			{rule.SecretReveal, "state pull; output|show -json $; output *password*|*secret*|*token*|*key"}}},
	{Names: "pulumi", Aim: Pulumi, Values: "-s --stack -C --cwd", Safe: "--preview-only", Risks: []Risk{
		{rule.CloudDelete, "destroy|down; stack rm; state delete"}, {rule.CloudChange, "up|update|cancel; stack import"}, {rule.SecretReveal, "--show-secrets; config get *password*|*secret*|*token*|*key; env open"}}},
	{Names: "cdk aws-cdk cdktf sam serverless sls sst amplify eb chalice zappa", Aim: AWS, Values: "--profile --stage --region", Risks: []Risk{
		{rule.CloudDelete, "destroy|delete|remove|terminate|undeploy"}, {rule.Publish, "deploy|publish|push|rollback|sync"}}},
	{Names: "ansible", Values: "-m --module-name -a --args -i --inventory -u -e -l", Safe: "-C|--check|--list-hosts",
		Does:  []Effect{{RunsText, "-a|--args if !-m|--module-name; -a|--args if -m=*shell|-m=*command|-m=*raw"}},
		Risks: []Risk{{rule.CloudChange, "-a=*state=absent*|-a=*state=stopped*|-m=*reboot|-m=*user|-m=*copy|-m=*script"}}},
	{Names: "ansible-playbook ansible-pull", Safe: "-C|--check|--syntax-check|--list-*", Risks: []Risk{{rule.CloudChange, "always"}}},
	{Names: "salt salt-call salt-ssh", Does: []Effect{{RunsText, "1 if ... cmd.run"}}, Risks: []Risk{{rule.CloudChange, "... state.apply|state.highstate|system.reboot !test=true"}}},
	{Names: "puppet knife", Safe: "--noop", Risks: []Risk{{rule.CloudChange, "apply; * delete"}}},
}
