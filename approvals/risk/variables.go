package risk

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"sayso/approvals/risk/program"
	"sayso/approvals/risk/word"
)

type variable struct {
	values   []word.Word // one, unless it is an array; nil while the action has not set it
	exported bool
	readOnly bool
	process  int // the shell process that set it
}

// variables are a shell's variables, with a journal to take back what a subshell set.
type variables struct {
	vars    map[string]variable
	journal []change
	scopes  int
	process int
	// locals holds what the present function's local variables hide. It is nil outside a function.
	locals *[]change
	// input is the standard input of the command being expanded, which its substitutions inherit.
	input *word.Word
}

// change is a variable as it was before a change, or will be after one.
type change struct {
	name  string
	value variable
}

func (v *variables) store(name string, value variable) {
	if v.vars == nil {
		v.vars = map[string]variable{}
	}
	if v.scopes > 0 {
		v.journal = append(v.journal, change{name, v.vars[name]})
	}
	v.vars[name] = value
}

func (v *variables) set(name string, values ...word.Word) {
	v.store(name, variable{values: values, exported: v.vars[name].exported, process: v.process})
}

// own returns the values that the action gave a variable, if the present process sees them.
func (v *variables) own(name string) ([]word.Word, bool) {
	found := v.vars[name]
	return found.values, found.values != nil && (found.exported || found.process == v.process)
}

// subshell takes a step whose changes to the shell do not last.
func (a *assessor) subshell(step func()) {
	mark, dir, dirStack, params := len(a.journal), a.dir, a.dirStack, a.params
	a.scopes++
	step()
	a.scopes--
	for _, c := range slices.Backward(a.journal[mark:]) {
		a.vars[c.name] = c.value
	}
	a.journal, a.dir, a.dirStack, a.params = a.journal[:mark], dir, dirStack, params
}

// childShell takes a step in a new shell process, which sees only what was exported.
func (a *assessor) childShell(params []word.Word, step func()) {
	a.subshell(func() {
		a.process++
		a.params = params
		step()
		a.process--
	})
}

// maybe takes a step that may be skipped. What it changes is unknown afterwards.
func (a *assessor) maybe(step func()) {
	mark, dir := len(a.journal), a.dir
	a.scopes++
	a.guards++
	step()
	a.guards--
	a.scopes--
	for _, c := range a.journal[mark:] {
		now := a.vars[c.name]
		isPath := len(now.values) > 0 && path.IsAbs(now.values[0].Text) && now.values[0].Known()
		if !slices.Equal(now.values, c.value.values) && (c.value.values != nil || isPath) {
			either := word.Word{Text: word.Unknown}
			for _, w := range slices.Concat(now.values[:min(len(now.values), 1)], c.value.values[:min(len(c.value.values), 1)]) {
				either.Absorb(w.Derived())
			}
			now.values = []word.Word{either}
			a.vars[c.name] = now
		}
	}
	if a.scopes == 0 {
		a.journal = a.journal[:mark]
	}
	if a.dir != dir {
		a.dir = word.Unknown
	}
}

func (a *assessor) arguments() []word.Word {
	if a.params == nil {
		return []word.Word{word.Of(word.Unknown)}
	}
	return a.params[1:]
}

func (a *assessor) param(i int) word.Word {
	switch {
	case a.params == nil:
		return word.Of(word.Unknown)
	case i < len(a.params):
		return a.params[i]
	}
	return word.Word{}
}

// ownJob stands for the process id of a job that the action itself started.
const ownJob = "%" + word.Unknown

// value returns a variable's value, and whether that is more than a guess at the agent's environment.
func (a *assessor) value(name string) (word.Word, bool) {
	if values, ok := a.own(name); ok {
		if len(values) == 0 {
			return word.Word{}, true
		}
		return values[0], true
	}
	if i, err := strconv.Atoi(name); err == nil && i >= 0 {
		return a.param(i), a.params != nil
	}
	if text := a.standardValue(name); text != "" {
		return word.Of(text), true
	}
	w := word.Of(word.Unknown)
	if isSecretName(name) {
		w.Taint, w.Origin = word.Secret|word.Exposed, name
	}
	return w, false
}

// standardValue gives the variables that mean the same in every session.
func (a *assessor) standardValue(name string) string {
	switch name {
	case "HOME":
		return a.home()
	case "PWD":
		return a.dir
	case "USER", "LOGNAME":
		return path.Base(a.home())
	case "SHELL", "BASH":
		return "/bin/bash"
	case "CC", "MAKE", "PYTHON", "PIP", "GO", "CARGO", "NODE", "NPM":
		return strings.ToLower(name) // by convention each names its own tool
	case "CXX":
		return "c++"
	case "IFS":
		return " "
	case "!":
		return ownJob
	case "$", "BASHPID", "RANDOM":
		return "1" + word.Unknown
	case "BASH_SOURCE":
		return a.param(0).Text
	case "TMPDIR":
		// Where it is known to be unset, "$TMPDIR/x" is "/x".
		if a.env.Getenv == nil || a.getenv(name) != "" {
			return "/tmp"
		}
	case "XDG_CONFIG_HOME":
		return a.home() + "/.config"
	case "XDG_STATE_HOME":
		return a.home() + "/.local/state"
	case "XDG_DATA_HOME":
		return a.home() + "/.local/share"
	case "SAYSO_HOME", "SAYSO_SOCKET":
		return a.home() + "/.config/sayso"
	case "CLAUDE_CONFIG_DIR":
		return a.home() + "/.claude"
	case "CODEX_HOME":
		return a.home() + "/.codex"
	case "KUBECONFIG":
		return a.home() + "/.kube/config"
	case "HISTFILE":
		return a.home() + "/.bash_history"
	}
	return ""
}

// isSecretName reports whether an environment variable of this name is likely to hold a secret.
func isSecretName(name string) bool {
	if len(name) < 5 || len(name) > 100 || name != strings.ToUpper(name) {
		return false
	}
	return program.OneOf("*TOKEN|*SECRET|*SECRET_*|*PASSWORD|*PASSWD|*_PASS|*PASSPHRASE|*_KEY|*APIKEY|*_PAT|*_CREDENTIALS|*_PWD|*_DSN|*_WEBHOOK_URL|*CONNECTION_STRING|*MNEMONIC|DATABASE_URL|MONGO*_UR*|REDIS_URL|POSTGRES*_URL", name) &&
		!program.OneOf("*_FILE|*_PATH|*_DIR|*_NAME|*_ID|*PUBLIC*|*CACHE_KEY|*SORT_KEY|*PRIMARY_KEY|*PARTITION_KEY|*OBJECT_KEY|S3_KEY|GOOGLE_APPLICATION_CREDENTIALS", name)
}
