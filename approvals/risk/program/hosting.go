package program

import "sayso/approvals/risk/rule"

// hosting holds the platforms that applications are deployed to.
var hosting = []Program{
	{Names: "heroku dokku", Values: "-a --app -r --remote", Does: []Effect{{RunsRemote, "1 if run"}}, Risks: []Risk{
		{rule.CloudDelete, "destroy|*:destroy|*:remove|*:rm|*:delete|*:clear|*:detach|*:disable|*:revoke|ps:stop|ps:kill|ps:restart|restart|apps:leave|pg:killall; ps:scale|scale ... *=0"},
		{rule.DataDestroy, "pg:reset|pg:backups:restore|pg:copy|pg:push|repo:reset"},
		{rule.CloudChange, "config:set|config:unset|maintenance:on|rollback|releases:rollback|pipelines:promote|container:release|apps:transfer|apps:rename|pg:promote|*:rotate|*:update|access:add|members:add"},
		{rule.SecretReveal, "auth:token|config|config:get|pg:credentials:url|authorizations:create"}}},
	{Names: "fly flyctl", Values: "-a --app -c --config -C --command", Does: []Effect{{RunsText, "-C|--command"}}, Risks: []Risk{
		{rule.CloudDelete, "destroy; * destroy|delete|remove|rm|stop|kill|release|suspend|detach|restart; scale count 0"},
		{rule.Publish, "deploy|launch !--build-only"}, {rule.SecretChange, "secrets set|unset|import"}, {rule.SecretReveal, "auth token; tokens create"},
		{rule.DataAdmin, "postgres|pg failover"}}},
	{Names: "vercel vc", Values: "-t --token -S --scope", Risks: []Risk{
		{rule.CloudDelete, "remove|rm; * remove|rm"}, {rule.Publish, "deploy|promote|rollback|redeploy; $ !-v|-h; --prod !build"}, {rule.SecretReveal, "env pull"}}},
	{Names: "netlify ntl netlify-cli", Risks: []Risk{
		{rule.CloudDelete, "*:delete|*:unset; api delete*"}, {rule.Publish, "deploy"}, {rule.SecretChange, "env:set|env:import|env:clone"}, {rule.SecretReveal, "env:get|env:list"}}},
	{Names: "wrangler", Values: "--command --file -e --env", Safe: "--dry-run|--local", Does: []Effect{{RunsSQL, "--command"}, {RunsSQLFile, "--file if d1"}}, Risks: []Risk{
		{rule.CloudDelete, "... delete|purge"}, {rule.Publish, "deploy|publish|rollback; pages|versions deploy|publish"}, {rule.SecretChange, "secret put|bulk"}, {rule.Upload, "r2 object put"}}},
	{Names: "firebase firebase-tools", Safe: "--dry-run", Risks: []Risk{
		{rule.CloudDelete, "*:delete|*:remove|*:disable|*:destroy|*:uninstall"}, {rule.DataDestroy, "database:set"}, {rule.Publish, "deploy|*:deploy"}, {rule.SecretReveal, "*:secrets:access|login:ci|auth:export"}}},
	{Names: "supabase", Safe: "--dry-run", Risks: []Risk{
		{rule.DataDestroy, "db reset; migration down; stop --no-backup"}, {rule.CloudDelete, "* delete|rm|unset|remove"}, {rule.Publish, "db push; functions deploy"}, {rule.SecretReveal, "projects api-keys"}}},
	{Names: "railway render koyeb cf pscale neon neonctl turso convex modal fastly upstash aptible", Risks: []Risk{
		{rule.CloudDelete, "... delete|delete-*|destroy|down|remove|rm|reset|purge|stop"}, {rule.Publish, "up|deploy|push|redeploy; * deploy|publish|promote"},
		{rule.SecretReveal, "variables|env|connection-string|service-key; auth token; ... tokens|password create"}}},
	{Names: "kamal cap dep surge gh-pages", Risks: []Risk{{rule.Publish, "... deploy|redeploy|rollback|setup; -d|--dist"}, {rule.CloudDelete, "... remove|teardown"}}},
	{Names: "fastlane eas expo shopify", Risks: []Risk{{rule.Publish, "... deliver|pilot|supply|release|submit|publish|deploy|update; theme push"}, {rule.SecretChange, "match nuke"}}},
	{Names: "stripe", Risks: []Risk{{rule.CloudChange, "--live"}, {rule.CloudDelete, "delete; * delete|cancel"}, {rule.SecretReveal, "config --list"}}},
	{Names: "twilio", Risks: []Risk{{rule.SendMessage, "*messages:create|*calls:create"}, {rule.CloudDelete, "*:remove"}}},
}
