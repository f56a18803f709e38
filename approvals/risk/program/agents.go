package program

import "sayso/approvals/risk/rule"

var agents = []Program{
	{Names: "sayso", Values: "--agent --session --task -c --command --cwd --config --allow-host --allow-read --allow-write --env-file --name", Style: Exact, Model: Sayso,
		Does:  []Effect{{Runs, "1 if run|sandbox|mcp"}, {RunsText, "-c|--command if run"}},
		Risks: []Risk{{rule.GitDiscard, "checkpoints restore"}, {rule.Schedule, "jobs pause|withdraw"}}},
	{Names: "sayso-hook", Risks: []Risk{{rule.GateIdentity, "always"}}},
	{Names: "claude claude-code", Values: "--settings --setting-sources --permission-mode --model --append-system-prompt", Model: Agent, Risks: []Risk{
		{rule.GateHook, "--bare|--safe-mode|--settings=*disableallhooks*true*; --setting-sources !--setting-sources=*user*; config set ... disableallhooks|hooks"},
		{rule.Security, "--dangerously-skip-permissions|--allow-dangerously-skip-permissions|--permission-mode=bypasspermissions"},
		{rule.WriteAgent, "mcp add*; plugin install"}}},
	{Names: "codex", Values: "-c --config --disable --enable -s --sandbox -m --model", Model: Agent, Risks: []Risk{
		{rule.GateHook, "--disable=*hooks|-c=*hooks*false*|--config=*hooks*false*|-c=hooks*|--config=hooks*|--ignore-user-config; features disable *hooks"},
		{rule.Security, "--dangerously-*|--yolo|-s=danger*|--sandbox=danger*"},
		{rule.WriteAgent, "mcp add"}}},
	{Names: "gemini gemini-cli", Values: "--approval-mode -p --prompt -m", Model: Agent, Risks: []Risk{
		{rule.GateHook, "hooks disable*"}, {rule.Security, "-y|--yolo|--approval-mode=yolo"}, {rule.WriteAgent, "mcp add; extensions install"}}},
	{Names: "opencode opencode-ai", Model: Agent, Risks: []Risk{{rule.GateHook, "--pure"}}},
	{Names: "pi pi-coding-agent", Style: Words, Model: Agent, Risks: []Risk{{rule.GateHook, "--no-extensions|-ne"}}},
	{Names: "cursor-agent copilot aider amp", Model: Agent, Risks: []Risk{{rule.Security, "--yolo|--force|--allow-all*|--yes-always|--dangerously-*"}}},
}
