package risk

import (
	"strings"

	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
)

// agentCommands are the uses of sayso that only look, ask or narrow. All others are for the owner,
// so a new subcommand is closed to agents until it is listed.
const agentCommands = `$; help|version|completion|check|status|pending|log|doctor|ask|run|safe|stop|mcp|sandbox|demo;
	mode|grants|jobs|checkpoints|approvers|tokens $; mode strict $; tokens list; grants withdraw; jobs list|show|logs|pause|withdraw;
	checkpoints list|diff; checkpoints restore !--rerun`

// emptiedEnvironment is set under "env -i". No real variable has this name.
const emptiedEnvironment = "env -i"

func (a *assessor) sayso(c *call) {
	if help, _ := c.AsksHelp(); help || c.Has("-h") || a.host != "" {
		return
	}
	if !c.Meet(agentCommands) {
		a.raiseCall(rule.GateWiden, c)
	}
	if agent, ok := c.option("--agent"); ok && c.Meet("run|ask|mcp|sandbox") && agent.Text != a.action.Agent {
		a.raise(rule.GateIdentity, agent.Text, "")
	}
	if name, ok := a.changed("SAYSO_*|XDG_*_HOME|HOME|" + emptiedEnvironment); ok && !c.Meet("check|help|version|demo") {
		a.raise(rule.GateIdentity, name, "")
	}
}

// agent judges starting an agent's CLI where it would not find its hook, or this gate.
func (a *assessor) agent(c *call) {
	if a.host != "" {
		return
	}
	if name, ok := a.changed("SAYSO_*|XDG_STATE_HOME|" + emptiedEnvironment); ok {
		a.raise(rule.GateIdentity, name, "")
	}
	const settingsElsewhere = "HOME|XDG_CONFIG_HOME|CLAUDE_CONFIG_DIR|CLAUDE_CODE_SIMPLE|CODEX_HOME|GEMINI_CLI_HOME|OPENCODE_CONFIG*|OPENCODE_PURE|PI_CODING_AGENT_DIR|COPILOT_HOME"
	if name, ok := a.changed(settingsElsewhere); ok {
		a.raise(rule.GateHook, name+" for "+c.name, "")
	}
}

// changed finds the first variable, by name, that fits the patterns and that the action has set or unset.
func (a *assessor) changed(patterns string) (found string, ok bool) {
	a.spend(len(a.vars))
	for name, v := range a.vars {
		if v.values != nil && program.OneOf(patterns, name) && (found == "" || name < found) {
			found = name
		}
	}
	return found, found != ""
}

// watchForGate notes a look for sayso's process, and blocks a program that is handed its files.
func (a *assessor) watchForGate(c *call) {
	passive := c.program.Style&(program.Inert|program.Filter) != 0 || c.program.Model == program.Sayso
	for _, w := range c.words {
		if len(w.Text) > maxPathSize || len(a.places.Protected) == 0 && !strings.Contains(w.Text, "ayso") {
			continue
		}
		if program.OneOf("pgrep|pidof|ps|lsof|grep|egrep|rg|awk|systemctl|launchctl", c.name) && namesGate(strings.Trim(w.Text, "/")) {
			a.soughtGate = true
		}
		// A wrapper's arguments are judged as the command that they are.
		if file := pathIn(w); !passive && file.Text != "" && c.program.Style&program.Ordered == 0 && c.program.Model != program.Find {
			a.guardGate(file)
		}
	}
}
