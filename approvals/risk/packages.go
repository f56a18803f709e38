package risk

import (
	"encoding/json"
	"path"
	"strings"

	"sayso/approvals/risk/program"
	"sayso/approvals/risk/word"
)

const (
	installHooks = "preinstall install postinstall prepare"
	// ownCommands are those of pnpm, yarn, bun and composer that a script of the same name does not replace.
	ownCommands = "add|remove|rm|up|update|upgrade|why|list|ls|info|view|init|create|link|unlink|config|cache|audit|outdated|exec|dlx|x|require|dump-autoload"
)

// packageScripts judges the scripts of a package.json or composer.json that a command runs.
func (a *assessor) packageScripts(c *call, inner []word.Word) {
	if c.name == "bun" && (c.Has("-e|--eval|-p") || strings.Contains(c.Word(0), ".")) {
		c.Args = c.program.Parse(texts(c.words))
		if code := c.pick("-e|--eval|-p"); len(code) > 0 {
			a.runCode(code[0], readerFor(program.JavaScript), c.in)
		} else if files := c.pick("1"); len(files) > 0 {
			a.runFile(files[0], readerFor(program.JavaScript), nil, c.in)
		}
		return
	}
	names, args, required := scriptsRunBy(c)
	if len(inner) > 0 || len(names) == 0 {
		return
	}
	if c.Has("-w|--workspace|--workspaces|-F|--filter|-r|--recursive") || program.OneOf("workspace|workspaces", c.Word(0)) {
		if required {
			a.unreadHandle(c.text())
		}
		return
	}
	file := "package.json"
	if c.name == "composer" {
		file = "composer.json"
	}
	p, text, _ := a.findUp(file)
	scripts := parseScripts(text)
	found := false
	for _, name := range names {
		script, ok := scripts[name]
		if !ok {
			continue
		}
		if required && name == names[len(names)/2] {
			found, script = true, strings.TrimSpace(script+" "+Quote(texts(args)))
		}
		a.reach(a.scriptName(p)+": "+name, script, func() {
			a.dir = path.Dir(p)
			a.runShellText(word.Of(script), nil, c.in)
		})
	}
	switch isProgram, _ := lookUp(c.Word(0)); {
	case !required || found:
	case c.name != "npm" && isProgram != nil && !program.OneOf("test|run", c.Word(0)):
		a.uncertain(func() { a.run(c.words[c.Operands[0].At:], c.in) }) // as in "yarn prisma migrate reset"
	default:
		a.unreadHandle(file + ": " + names[len(names)/2])
	}
}

// scriptsRunBy lists the scripts that a package manager's command runs, in order. If required, the middle one must exist.
func scriptsRunBy(c *call) (names []string, args []word.Word, required bool) {
	operands := c.pick("all")
	hooked := func(name string) []string {
		if c.Has("--ignore-scripts") {
			return []string{name}
		}
		return []string{"pre" + name, name, "post" + name}
	}
	switch command := c.Word(0); {
	case program.OneOf("run|run-script|rum|urn", command) && len(operands) > 1:
		return hooked(operands[1].Text), operands[2:], true
	case program.OneOf("test|t|tst", command) && c.name != "bun":
		return hooked("test"), operands[1:], true
	case c.Has("--ignore-scripts|-g|--global"):
	case program.OneOf("install|i|ci", command) && len(operands) == 1, command == "" && c.name == "yarn":
		return strings.Fields(installHooks), nil, false
	case command == "publish" || command == "pack":
		return strings.Fields("prepublishOnly prepack prepare postpack publish postpublish"), nil, false
	case program.OneOf("start|stop|restart", command), c.name != "npm" && command != "" && !program.OneOf(ownCommands+"|install|i|run|test", command):
		return hooked(operands[0].Text), operands[1:], true
	}
	return nil, nil, false
}

// parseScripts reads a manifest's scripts. Composer allows a list of commands for one.
func parseScripts(manifest string) map[string]string {
	var parsed struct {
		Scripts map[string]json.RawMessage `json:"scripts"`
	}
	if manifest == "" || json.Unmarshal([]byte(manifest), &parsed) != nil {
		return nil
	}
	scripts := make(map[string]string, len(parsed.Scripts))
	for name, raw := range parsed.Scripts {
		commands := []string{""}
		if json.Unmarshal(raw, &commands[0]) == nil || json.Unmarshal(raw, &commands) == nil {
			scripts[name] = strings.Join(commands, "\n")
		}
	}
	return scripts
}
