package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"sayso/bot/agents"
)

// Target is one agent's settings.
type Target struct {
	Agent string
	// Env is the environment that the agent runs in. HOME and the agent's own variables,
	// such as CODEX_HOME, say where its settings are.
	Env []string
	// Dir is the folder that the agent works in.
	Dir string
	// Project selects the settings of Dir in place of the user's.
	Project bool
}

func (t Target) getenv(name string) string {
	for _, entry := range slices.Backward(t.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// UserDir is the folder of the agent's settings for the user.
func (t Target) UserDir() string {
	home := t.getenv("HOME")
	switch t.Agent {
	case agents.Claude:
		return cmp.Or(t.getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	case agents.Codex:
		return cmp.Or(t.getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	case agents.Gemini:
		return filepath.Join(cmp.Or(t.getenv("GEMINI_CLI_HOME"), home), ".gemini")
	case agents.OpenCode:
		return filepath.Join(cmp.Or(t.getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	default:
		return cmp.Or(t.getenv("PI_CODING_AGENT_DIR"), filepath.Join(home, ".pi", "agent"))
	}
}

// File is the file that names the hook.
func (t Target) File() string {
	dir := t.UserDir()
	if t.Project {
		dir = filepath.Join(t.Dir, "."+t.Agent)
	}
	switch {
	case t.Agent == agents.Claude && t.Project:
		// The hook's path is this machine's, so it stays out of the file that a team shares.
		return filepath.Join(dir, "settings.local.json")
	case t.Agent == agents.Codex:
		return filepath.Join(dir, "hooks.json")
	case t.Agent == agents.OpenCode:
		return filepath.Join(dir, "plugins", "sayso.js")
	case t.Agent == agents.Pi:
		return filepath.Join(dir, "extensions", "sayso.ts")
	default:
		return filepath.Join(dir, "settings.json")
	}
}

func (t Target) scoped(project bool) Target {
	t.Project = project
	return t
}

// Command is the sayso command that applies verb to this target.
func (t Target) Command(verb string) string {
	if t.Project {
		return "`sayso " + verb + " --project " + t.Agent + "`"
	}
	return "`sayso " + verb + " " + t.Agent + "`"
}

func (t Target) validate() error {
	switch {
	case !slices.Contains(agents.Names(), t.Agent):
		return agents.UnknownAgent(t.Agent)
	case !filepath.IsAbs(t.UserDir()):
		return fmt.Errorf("cannot find the settings of %s: set HOME to an absolute path", t.Agent)
	case t.Project && !filepath.IsAbs(t.Dir):
		return errors.New("a project needs the absolute path of its folder")
	}
	return nil
}

// Program finds the agent's CLI on its PATH. It is empty when there is none.
func (t Target) Program() string {
	for _, dir := range filepath.SplitList(t.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, t.Agent)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// Find returns the agents whose CLI or settings folder is on this machine.
func Find(env []string, dir string) []Target {
	var found []Target
	for _, agent := range agents.Names() {
		t := Target{Agent: agent, Env: env, Dir: dir}
		if _, err := os.Stat(t.UserDir()); err == nil || t.Program() != "" || t.scoped(true).installed() {
			found = append(found, t)
		}
	}
	return found
}

// FindHook returns the absolute path of the sayso-hook that belongs to this program. It prefers
// the name on PATH, which outlasts an upgrade where a versioned folder would not.
func FindHook() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	beside := filepath.Join(filepath.Dir(self), "sayso-hook")
	own, besideErr := os.Stat(beside)
	onPath, pathErr := exec.LookPath("sayso-hook")
	if besideErr != nil && pathErr != nil {
		return "", fmt.Errorf("sayso-hook is neither in %s nor on PATH; install both programs with `go install ./cmd/...`", filepath.Dir(self))
	}
	if listed, err := os.Stat(onPath); besideErr != nil || err == nil && os.SameFile(own, listed) {
		return filepath.Abs(onPath)
	}
	return beside, nil
}

// checkHookPath refuses what no quoting protects: Gemini expands $NAME anywhere in its settings.
func checkHookPath(hook string) error {
	if !filepath.IsAbs(hook) || filepath.Base(hook) != "sayso-hook" {
		return fmt.Errorf("the hook must be an absolute path that ends in sayso-hook, not %q", hook)
	}
	if strings.ContainsAny(hook, `$\`) || strings.ContainsFunc(hook, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return fmt.Errorf("the path %q holds a $, a backslash or a control character; move sayso-hook to a plainer folder", hook)
	}
	return nil
}
