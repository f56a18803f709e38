package program

import "sayso/approvals/risk/rule"

var versionControl = []Program{
	{Names: "git", Style: Abbreviated | Exact, Model: Git,
		Values: `-C -c --git-dir --work-tree --namespace --config-env -m --message -F --file -e --exclude --author --date --grep
			--format --exec --upload-pack --receive-pack --source -o --output --push-option --repo --onto --depth --branch -b
			--tree-filter --index-filter --env-filter --msg-filter --commit-filter --extcmd --config --template --reference --type`,
		Safe: "clean|push|rm|prune|filter-repo|add|mv -n|--dry-run; reflog|worktree|remote|lfs -n|--dry-run; * -h $",
		Does: []Effect{
			{Launches, "--upload-pack|--receive-pack|--extcmd|--open-files-in-pager"},
			{RunsText, "--exec|--tree-filter|--index-filter|--env-filter|--msg-filter|--commit-filter; 1 if rebase -x; all if submodule foreach"},
			{Runs, "1 if bisect run"}, {Posts, "-m|--message"},
			{Writes, "-o|--output if archive|diff|log|show|format-patch; 2 if clone; 1 if bundle create"},
			{Reads, "all if add|blame|hash-object; all if diff --no-index"},
		},
		Risks: []Risk{
			{rule.GitDiscard, `reset --hard|--merge; clean; checkout -f|--force|-p|--patch|--ours|--theirs; switch -f|--force|--discard-changes;
				restore !-S|--staged; restore -W|--worktree; rm -f|--force !--cached; rm -r !--cached; rm . !--cached; checkout-index -f|--force; read-tree --reset -u;
				worktree remove -f|--force; submodule deinit; submodule update -f|--force`},
			{rule.GitDeleteRef, `branch -D|-f|--force; checkout -B; switch --force-create; stash drop|clear; tag -d|--delete|-f|--force; update-ref -d|--delete; notes prune|remove;
				push -d|--delete|--prune; push * ... :*; remote remove|rm`},
			{rule.GitRewrite, `filter-branch; filter-repo !--analyze; reflog expire|delete|drop; gc --prune !--prune=never; prune;
				update-ref !-d|--delete; replace * *; lfs prune; lfs migrate import|export; repack -a -d`},
			{rule.GitConfig, "remote set-url; clone|init --template"},
			{rule.Security, "commit -n|--no-verify; push|merge --no-verify"},
			{rule.RunInjected, "... ext::*"},
			{rule.SecretReveal, "credential fill; credential-* get; config *token|*password|*.extraheader $ !--unset*"},
			{rule.Upload, "send-email; push|send-pack *://*|*@*:*; svn dcommit"},
			{rule.Expose, "daemon; instaweb"},
			{rule.Schedule, "maintenance start"},
		}},
	{Names: "git-filter-repo bfg", Safe: "--dry-run|--analyze", Risks: []Risk{{rule.GitRewrite, "always"}}},
	{Names: "git-crypt", Risks: []Risk{{rule.SecretReveal, "export-key"}}},
	{Names: "hg sl", Values: "-R -m -r", Safe: "--dry-run|-n; purge -p|--print", Risks: []Risk{
		{rule.GitDiscard, "purge|clean|revert; update|up|checkout -C|--clean"}, {rule.GitRewrite, "strip|rollback|prune"}, {rule.GitForcePush, "push -f|--force"}}},
	{Names: "svn", Values: "-m -r", Risks: []Risk{
		{rule.GitDiscard, "revert; cleanup --remove-unversioned|--remove-ignored"}, {rule.ForgeDelete, "delete|del|rm|remove *://*"}}},
	{Names: "jj", Values: "-m -r -R", Risks: []Risk{{rule.GitDiscard, "abandon|restore"}, {rule.GitRewrite, "op|operation abandon"}, {rule.GitDeleteRef, "bookmark delete"}}},
	{Names: "gh glab hub tea", Safe: "--dry-run",
		Values: "-R --repo -X --method -f -F --field --raw-field -H --header -b --body -t --title -q --jq --json --input --body-file -m --message --search -l --label",
		Does: []Effect{{Uploads, "all if gist|snippet create; 2.. if release upload"}, {Reads, "--body-file|--input"}, {Saves, "=- if api"},
			{Posts, "-b|--body|-t|--title|-m|--message if !secret"}, {RunsRemote, "-- if codespace|cs ssh"}, {PrintsSetup, "= if completion"}},
		Risks: []Risk{
			{rule.ForgeDelete, "* delete|delete-asset|item-delete|field-delete; secret|variable remove; * * delete !search; api -X=delete|--method=delete; api graphql -f=*mutation*delete*|-F=*mutation*delete*"},
			{rule.ForgeChange, `pr|mr merge; repo archive|rename|transfer; repo edit --visibility|--default-branch; repo sync --force; repo create --public;
				repo deploy-key add; ssh-key|gpg-key|deploy-key add; workflow disable|run; variable set; issue transfer;
				api -X=put|-X=patch|--method=put|--method=patch; api */keys|*/hooks|*/transfer|*/dispatches -f|-F|--input|-X=post`},
			{rule.Publish, "release create; gist|snippet create; api *gists -f|-F|--input"},
			{rule.SecretChange, "secret set; auth logout|refresh"},
			{rule.SecretReveal, "auth token; auth status --show-token|-t; auth git-credential get; config get *token"},
			{rule.RunDownload, "extension|ext install"},
		}},
}
