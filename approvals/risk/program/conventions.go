package program

import "sayso/approvals/risk/rule"

// Conventional describes a program that no table names, by the words that mean the same to nearly all.
func Conventional() *Program { return &conventional }

var conventional = Program{Safe: "--help|-h|--dry-run|--dryrun; help", Risks: []Risk{
	{rule.CloudDelete, `destroy|nuke|terminate|decommission; * destroy|nuke|terminate;
		--force|--yes|--all|--auto-approve ... delete|delete-*|purge|wipe|drop`},
	{rule.SecretReveal, `... get-secret*|show-secret*|get-password|show-password|print-*token|get-*token|export-*key*|dumpprivkey;
		... secret|secrets|credential|credentials|password get|show|read|reveal|view|export|decrypt|dump; auth token;
		--show-secret*|--show-password|--show-token|--reveal`},
	{rule.Upload, "upload *; file|files upload *"},
	{rule.Publish, "--prod|--production ... deploy|publish|release"},
}}
