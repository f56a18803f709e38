// Package install wires sayso-hook into an agent's settings, takes it out again, and checks that
// it is in force. Install and Uninstall only work out the edits; Apply makes them.
package install

import (
	"bytes"
	"fmt"
	"slices"

	"sayso/bot/agents"
)

// Install returns the edits that put the agent behind the sayso-hook at the given path.
// There are none when all is in place.
func Install(t Target, hook string) ([]Edit, error) {
	if err := checkHookPath(hook); err != nil {
		return nil, err
	}
	if user := t.scoped(false); t.Project && user.installed() && !t.installed() {
		return nil, fmt.Errorf("%s already covers every project, and a second hook would ask twice; to cover only this one, first run %s",
			user.File(), user.Command("uninstall"))
	}
	return plan(t, hook)
}

// Uninstall returns the edits that undo Install.
func Uninstall(t Target) ([]Edit, error) { return plan(t, "") }

// plan works out the edits for a hook, or with an empty one for none.
func plan(t Target, hook string) (edits []Edit, err error) {
	if err := t.validate(); err != nil {
		return nil, err
	}
	if hasShim(t.Agent) {
		edits, err = planShim(t, hook)
	} else {
		edits, err = planSettings(t, hook)
	}
	return slices.DeleteFunc(edits, func(e Edit) bool { return bytes.Equal(e.Old, e.New) }), err
}

func planSettings(t Target, hook string) ([]Edit, error) {
	old, d, err := readSettings(t.Agent, t.File())
	if err != nil {
		return nil, err
	}
	var wanted []wire
	if hook != "" {
		wanted = wires(t.Agent, hook)
	} else if d.installedHook() == "" {
		return nil, nil
	}
	before := d.handlers()
	if err := d.rewire(wanted); err != nil {
		return nil, unreadable(t.File(), err)
	}
	edit := Edit{Path: t.File(), Old: old, New: d.text}
	if string(bytes.Join(bytes.Fields(d.text), nil)) == "{}" {
		edit.New = emptied(edit.Path, "{}\n")
	}
	if t.Agent != agents.Codex {
		return []Edit{edit}, nil
	}
	trust, err := planTrust(t, before, d.handlers())
	if err != nil {
		return nil, err
	}
	return []Edit{edit, trust}, nil
}

// readSettings reads a JSON settings file as the agent would. A missing file is an empty one.
func readSettings(agent, path string) ([]byte, *document, error) {
	text, err := readIfThere(path)
	if err != nil {
		return nil, nil, err
	}
	d, err := parseDocument(text)
	if err == nil {
		err = d.checkDialect(agent)
	}
	if err != nil {
		return nil, nil, unreadable(path, err)
	}
	return text, d, nil
}

// checkDialect refuses what would make the agent drop the whole file, hooks included.
func (d *document) checkDialect(agent string) error {
	body, marked := bytes.CutPrefix(d.text, []byte(bom))
	if marked && agent != agents.Claude {
		return fmt.Errorf("it starts with a byte order mark, which %s cannot read; save it as plain UTF-8", agent)
	}
	if agent != agents.Gemini && !bytes.HasSuffix(d.plain, body) {
		return fmt.Errorf("it holds a comment, which %s cannot read", agent)
	}
	return nil
}

func unreadable(path string, cause error) error {
	return fmt.Errorf("%s: %w; correct the file and try again", path, cause)
}

// installedHook is the path of sayso-hook that the target names, if it names one.
func (t Target) installedHook() (string, error) {
	if hasShim(t.Agent) {
		text, err := readIfThere(t.File())
		return shimHook(text), err
	}
	_, d, err := readSettings(t.Agent, t.File())
	if err != nil {
		return "", err
	}
	return d.installedHook(), nil
}

func (t Target) installed() bool {
	hook, _ := t.installedHook()
	return hook != ""
}

// Advice says what the person must know or do for remote approval to work with the agent.
func Advice(t Target) string {
	switch t.Agent {
	case agents.Claude:
		return "Restart Claude Code. Its own permission prompts now come as cards too.\n" +
			"With --bare or --safe-mode it runs no hooks."
	case agents.Codex:
		return "Restart Codex. Its requests to leave its sandbox now come as cards too.\n" +
			"Hooks do not see what it types into a program that is already running; `codex --disable unified_exec_tty` stops that."
	case agents.Gemini:
		return "Gemini CLI's own prompts cannot be answered from chat. To approve remotely, start it with\n" +
			"`gemini --approval-mode yolo`, which leaves the asking to sayso. It runs hooks only in folders that you trust."
	case agents.OpenCode:
		return "Restart OpenCode. Its own prompts cannot be answered from chat. To approve remotely, change the \"ask\"\n" +
			"rules under \"permission\" in opencode.json to \"allow\". With --pure it loads no plugins."
	default:
		return "Restart Pi. It has no prompts of its own, so sayso does all the asking.\n" +
			"With --no-extensions it loads no extensions."
	}
}
