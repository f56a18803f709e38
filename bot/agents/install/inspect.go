package install

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"sayso/bot/agents"
)

// Fault is one reason why a hook is not in force.
type Fault struct{ Problem, Fix string }

func (f Fault) Error() string { return f.Problem + "; " + f.Fix }

// Status is the state of one agent's hook, as it would be for a run in the target's Dir.
type Status struct {
	// File names the hook. It is empty when the hook is not installed.
	File   string
	Faults []Fault
}

// Inspect checks that the hook is present, complete, trusted and not switched off. It looks at the
// user's settings and at those of Dir, and asks the agent's CLI where that can tell.
func Inspect(ctx context.Context, t Target) Status {
	if err := t.validate(); err != nil {
		return Status{Faults: []Fault{{err.Error(), "then try again"}}}
	}
	var status Status
	for _, scope := range t.scopes() {
		hook, err := scope.installedHook()
		switch {
		case err != nil:
			status.Faults = append(status.Faults, Fault{t.Agent + " cannot load its settings", err.Error()})
		case hook != "" && status.File != "":
			problem := "the hook is in both " + status.File + " and " + scope.File() + ", so it may ask twice"
			status.Faults = append(status.Faults, Fault{problem, "run " + scope.Command("uninstall")})
		case hook != "":
			status.File = scope.File()
			status.Faults = append(status.Faults, scope.faults(ctx, hook)...)
		}
	}
	return status
}

// scopes returns the user's settings, then the project's where they are another file.
func (t Target) scopes() []Target {
	user, project := t.scoped(false), t.scoped(true)
	if t.Dir == "" || resolve(user.File()) == resolve(project.File()) {
		return []Target{user}
	}
	return []Target{user, project}
}

func (t Target) faults(ctx context.Context, hook string) []Fault {
	reinstall := "run " + t.Command("install")
	if _, err := exec.LookPath(hook); err != nil {
		return []Fault{{hook + " is missing or cannot be run, so every tool call is denied", reinstall}}
	}
	edits, err := plan(t, hook)
	switch {
	case err != nil:
		return []Fault{{t.Agent + " cannot load its settings", err.Error()}}
	case len(edits) > 0 && edits[0].Path == t.File():
		return []Fault{{"the hook in " + t.File() + " is incomplete or was changed", reinstall}}
	case len(edits) > 0:
		return []Fault{{"Codex does not trust the hook, or has it disabled, and so skips it without a word", reinstall}}
	}
	switch t.Agent {
	case agents.Claude:
		return t.claudeFaults(ctx)
	case agents.Codex:
		return t.codexFaults(ctx)
	case agents.Gemini:
		return t.geminiFaults()
	}
	return nil
}

// setting returns a value from the last of the files that sets it, and that file.
func setting[T any](agent string, files []string, keys ...string) (value T, file string) {
	for _, file := range slices.Backward(files) {
		_, d, err := readSettings(agent, file)
		if err != nil {
			continue // the agent skips it too
		}
		n := d.root
		for _, key := range keys {
			n = n.get(key)
		}
		if value, ok := valueOf[T](d, n); ok {
			return value, file
		}
	}
	return value, ""
}

func switchedOff(key, file string) Fault {
	return Fault{fmt.Sprintf("%s in %s switches the hook off", key, file), "remove that setting"}
}

func (t Target) geminiFaults() (faults []Fault) {
	files := []string{t.scoped(false).File(), t.scoped(true).File(), "/etc/gemini-cli/settings.json"}
	if on, file := setting[bool](t.Agent, files, "hooksConfig", "enabled"); file != "" && !on {
		faults = append(faults, switchedOff("hooksConfig.enabled", file))
	}
	for _, file := range files {
		if names, _ := setting[[]string](t.Agent, []string{file}, "hooksConfig", "disabled"); slices.Contains(names, geminiHookName) {
			faults = append(faults, switchedOff(`"sayso" under hooksConfig.disabled`, file))
		}
	}
	if t.geminiDistrusts() {
		faults = append(faults, Fault{"Gemini CLI runs no hooks in " + t.Dir + ", which is marked as not trusted", "trust the folder with /permissions in Gemini CLI"})
	}
	return faults
}

// geminiDistrusts reports whether the nearest rule for Dir says not to trust it.
func (t Target) geminiDistrusts() bool {
	rules, _ := setting[map[string]string](t.Agent, []string{filepath.Join(t.UserDir(), "trustedFolders.json")})
	dir := t.Dir
	for rules[dir] == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return rules[dir] == "DO_NOT_TRUST"
}
