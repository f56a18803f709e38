package risk

import (
	"cmp"
	"math"
	"path"
	"strings"

	"sayso/approvals/action"
	"sayso/approvals/risk/place"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// assessor walks through one action as a shell would, but only notes and judges what each step does.
type assessor struct {
	report
	action action.Action
	env    Env
	site
	shell

	// text is all that the agent wrote, and part the piece of it being judged.
	text, part string
	// chain holds the commands that led to the present one.
	chain [][]string
	trust trust
	// askOnly is set where a catastrophe is not certain, so that nothing but tampering blocks.
	askOnly bool

	// unseen is the kind of secret file that may be read for now, since what is read goes where such secrets belong:
	// from an .env file into "export", or from one key file into another.
	unseen place.Mark

	depth int
	// budget is how much more text may be expanded. It keeps the work linear in the input.
	budget int
	// looks is how many more paths may be looked up on the disk.
	looks int
	// running holds the scripts that are being read, so that one which calls itself ends.
	running    []string
	scriptRuns int
	realRoots  []rootAlias
	soughtGate bool // a command looked for sayso's process
	// hooksOff is whether searchedText holds a setting that turns hooks off.
	hooksOff     bool
	searchedText string
}

// site is the machine or container that commands run on.
type site struct {
	host   string // empty for this machine
	places place.Map
	files  Files
	// made holds what earlier commands of the action wrote, and links the links they made, by path.
	made    map[string]word.Word
	links   map[string]string
	buffers map[string]*strings.Builder
	// fetched lists the folders that a download was unpacked in.
	fetched []string
	// throwaway is set in a container that the action itself starts.
	throwaway bool
}

// trust says whose words are being read, and so how much doubt is worth a question.
type trust uint8

const (
	typed       trust = iota // the agent's own
	reached                  // a script: names held in variables are its normal way
	programFile              // a file in another language: only what is certain counts
	boilerplate              // a script that a tool generated: only catastrophes count
)

const (
	baseBudget    = 2 << 20
	budgetPerByte = 24
	// stepCost is charged for each command, in bytes.
	stepCost = 16
	maxLooks = 1000
)

func newAssessor(act action.Action, env Env) *assessor {
	a := &assessor{action: act, env: env, budget: baseBudget + budgetPerByte*len(act.Command), looks: maxLooks}
	if act.Kind != action.Shell {
		a.budget = math.MaxInt // nothing in a tool's input expands
	}
	a.places, a.files = place.New(act.Home, act.Workspace, env.Protected), env.Files
	if a.dir = cmp.Or(act.Dir, act.Workspace); path.IsAbs(a.dir) {
		a.dir = path.Clean(a.dir)
	} else {
		a.dir = word.Unknown
	}
	return a
}

// home is the folder that ~ stands for. An action that names none still has one to protect.
func (a *assessor) home() string { return cmp.Or(a.places.Home, "/home/~") }

func (a *assessor) getenv(name string) string {
	if a.env.Getenv == nil || a.host != "" {
		return ""
	}
	return a.env.Getenv(name)
}

// raise adds a finding for the present part.
func (a *assessor) raise(id rule.ID, target, boundary string) {
	if a.budget < 0 && id != rule.LimitWork {
		return // past a limit, words are no longer expanded
	}
	f := Finding{Rule: string(id), Verdict: Ask}
	if id.Blocks() && (!a.askOnly || a.host == "" && strings.HasPrefix(f.Rule, "gate.") || strings.HasPrefix(f.Rule, "limit.")) {
		f.Verdict = Block
	}
	if a.trust == boilerplate && f.Verdict != Block {
		return
	}
	if len(boundary) <= maxTarget && !strings.Contains(boundary, word.Unknown) {
		f.Boundary = boundary
	}
	if target != word.Unknown {
		f.Target = shown(cut(target, maxTarget))
	}
	f.Part, f.Calls = shown(shorten(a.part)), append(f.Calls, a.chain...)
	a.addFinding(f)
}

// raiseAt adds a finding about a path, which on another machine is named with its host.
func (a *assessor) raiseAt(id rule.ID, p, boundary string) {
	if boundary != "" {
		boundary = a.onHost(boundary)
	}
	a.raise(id, a.onHost(p), boundary)
}

func (a *assessor) onHost(p string) string {
	if a.host == "" {
		return p
	}
	return a.host + ":" + p
}

// doubt asks about something that cannot be worked out, unless the code is trusted further than up to.
func (a *assessor) doubt(id rule.ID, upTo trust) {
	if a.trust <= upTo {
		a.raise(id, "", "")
	}
}

// note records an effect. It is risky if a finding was raised since the count before.
func (a *assessor) note(verb Verb, target, outside string, before int) {
	if a.trust != boilerplate && !strings.HasPrefix(target, word.Unknown) {
		a.addEffect(Effect{Verb: verb, Target: shown(cut(target, maxTarget)), Risky: a.raised > before, Outside: shown(cut(outside, maxTarget))})
	}
}

// spend charges the budget, and reports whether work may go on.
func (a *assessor) spend(cost int) bool {
	if a.budget < 0 {
		return false
	}
	if a.budget -= cost; a.budget < 0 && len(a.running) == 0 {
		a.raise(rule.LimitWork, "", "")
	}
	return a.budget >= 0
}

// enter goes one level deeper, if the limit allows. The caller then leaves.
func (a *assessor) enter() bool {
	if a.depth >= maxNesting {
		a.tooDeep()
		return false
	}
	a.depth++
	return true
}

func (a *assessor) leave() { a.depth-- }

// tooDeep refuses the agent's own text. A script on disk that goes past a limit counts as unread instead.
func (a *assessor) tooDeep() {
	if len(a.running) == 0 {
		a.raise(rule.LimitNesting, "", "")
	}
	a.budget = -1
}

// uncertain runs a step that may never happen as it reads, so that it can ask but not block.
func (a *assessor) uncertain(step func()) {
	old := a.askOnly
	a.askOnly = true
	step()
	a.askOnly = old
}

// elsewhere runs a step on another machine or in a container.
func (a *assessor) elsewhere(host string, container bool, step func()) {
	oldSite, oldShell, oldAskOnly := a.site, a.shell, a.askOnly
	a.site = site{host: cmp.Or(host, word.Unknown), places: place.New(a.home(), "", nil)}
	a.shell = shell{dir: a.home(), captured: a.captured}
	if container {
		a.dir = "/workdir"
		a.places.Workspace, a.askOnly = a.dir, true
	}
	step()
	a.site, a.shell, a.askOnly = oldSite, oldShell, oldAskOnly
}
