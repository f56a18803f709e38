package install

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"sayso/bot/agents"
)

// handler is one entry in the "hooks" of Claude Code, Codex or Gemini CLI.
type handler struct {
	Type      string `json:"type"`
	Name      string `json:"name,omitempty"`
	Command   string `json:"command"`
	Timeout   int64  `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
	Async     bool   `json:"async,omitempty"`
	If        string `json:"if,omitempty"`
}

type group struct {
	Hooks []handler `json:"hooks"`
}

// wire ties a handler to one of the agent's events.
type wire struct {
	event   string
	handler handler
}

// Agents run the tool when a hook crashes or is missing, unless it ends with status 2 and some
// text on stderr. These endings turn every failure into that. Codex runs hooks in the person's
// own shell, so its ending keeps to what fish understands too.
const (
	failClosed      = ` || { [ $? = 2 ] || echo "The action did not run: the sayso hook failed. Stop, and ask the user to run sayso doctor." >&2; exit 2; }`
	failClosedCodex = ` || sh -c 'echo "(If sayso gave no reason, its hook failed. Stop, and ask the user to run sayso doctor.)" >&2; exit 2'`
	// On other events status 2 would erase a prompt, or keep the agent from stopping.
	failQuietly = ` || true`
)

const (
	noticeSeconds = 20
	// exitSeconds is the most that Codex allows a hook while it is being ended.
	exitSeconds = 3
	// Gemini CLI runs the tool when its timer ends, and that may count the days that a laptop
	// sleeps. This is near the most that a JavaScript timer holds.
	geminiSeconds = 24 * 24 * 60 * 60
)

// wires lists what to install, the hook that gates tool calls first.
func wires(agent, hook string) []wire {
	on := func(event, ending string, seconds int64) wire {
		return wire{event, handler{Type: "command", Command: quote(hook) + " " + agent + ending, Timeout: seconds}}
	}
	notice := func(event string) wire { return on(event, failQuietly, noticeSeconds) }
	long := int64(agents.HookTimeout.Seconds())
	var all []wire
	switch agent {
	case agents.Claude:
		all = []wire{
			on("PreToolUse", failClosed, long), on("PermissionRequest", failQuietly, long),
			notice("PostToolUse"), notice("PostToolUseFailure"), notice("UserPromptSubmit"),
			notice("Stop"), notice("StopFailure"), notice("SessionStart"), on("SessionEnd", failQuietly, exitSeconds),
		}
		all[0].handler.OnFailure = "block"
	case agents.Codex:
		all = []wire{
			on("PreToolUse", failClosedCodex, long), on("PermissionRequest", failQuietly, long),
			notice("PostToolUse"), notice("UserPromptSubmit"), notice("Stop"), notice("SessionStart"),
			on("Interrupt", failQuietly, exitSeconds), on("SessionEnd", failQuietly, exitSeconds),
		}
		all[0].handler.OnFailure = "block"
	case agents.Gemini:
		all = []wire{
			on("BeforeTool", failClosed, geminiSeconds), notice("AfterTool"), notice("BeforeAgent"),
			notice("AfterAgent"), notice("SessionStart"), notice("SessionEnd"),
		}
		for i := range all {
			all[i].handler.Name = geminiHookName
			all[i].handler.Timeout *= 1000 // Gemini counts milliseconds
		}
	}
	return all
}

const geminiHookName = "sayso"

func quote(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

// ownCommand matches a command that starts the hook, also one that a person wrote.
var ownCommand = regexp.MustCompile(`^(?:'((?:.*/)?sayso-hook)'|"((?:.*/)?sayso-hook)"|((?:\S*/)?sayso-hook)) +\w+`)

// placed is a handler as found in a settings file.
type placed struct {
	handler
	event        string
	group, index int
	node         *node
	// narrowed is set when a matcher keeps some calls from the handler.
	narrowed bool
	// hook is the path of sayso-hook, or empty for someone else's handler.
	hook string
}

func (d *document) handlers() []placed {
	var all []placed
	for _, event := range d.root.get("hooks").items() {
		for g, group := range event.items() {
			matcher, _ := valueOf[string](d, group.get("matcher"))
			for i, n := range group.get("hooks").items() {
				p := placed{event: event.key, group: g, index: i, node: n, narrowed: matcher != "" && matcher != "*"}
				p.handler, _ = valueOf[handler](d, n)
				if match := ownCommand.FindStringSubmatch(p.Command); match != nil {
					p.hook = strings.ReplaceAll(match[1], `'\''`, "'") + match[2] + match[3]
				}
				all = append(all, p)
			}
		}
	}
	return all
}

// installedHook is the path of sayso-hook in the file, if it is there.
func (d *document) installedHook() string {
	for _, p := range d.handlers() {
		if p.hook != "" {
			return p.hook
		}
	}
	return ""
}

// compare returns sayso's handlers that are not wanted, and the wanted ones that are not there.
func (d *document) compare(wanted []wire) (stale []placed, missing []wire) {
	absent := map[wire]bool{}
	for _, w := range wanted {
		absent[w] = true
	}
	for _, p := range d.handlers() {
		if w := (wire{p.event, p.handler}); absent[w] && !p.narrowed {
			delete(absent, w)
		} else if p.hook != "" {
			stale = append(stale, p)
		}
	}
	for _, w := range wanted {
		if absent[w] {
			missing = append(missing, w)
		}
	}
	return stale, missing
}

// rewire leaves the file with exactly the wanted handlers of sayso.
func (d *document) rewire(wanted []wire) error {
	for {
		stale, missing := d.compare(wanted)
		var err error
		switch {
		case len(stale) > 0:
			err = d.remove(outermost(stale[0].node))
		case len(missing) > 0:
			err = d.addWire(missing[0])
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// outermost widens a handler to the containers that would be empty without it.
func outermost(handler *node) *node {
	if len(handler.parent.children) > 1 {
		return handler
	}
	n := handler.parent.parent // the group
	for len(n.parent.children) == 1 && n.parent.parent != nil {
		n = n.parent
	}
	return n
}

func (d *document) addWire(w wire) error {
	entry := group{Hooks: []handler{w.handler}}
	hooks := d.root.get("hooks")
	switch groups := hooks.get(w.event); {
	case hooks == nil:
		return d.add(d.root, "hooks", map[string][]group{w.event: {entry}})
	case hooks.kind != '{':
		return errors.New(`"hooks" is not an object`)
	case groups == nil:
		return d.add(hooks, w.event, []group{entry})
	case groups.kind != '[':
		return fmt.Errorf(`"hooks.%s" is not a list`, w.event)
	default:
		return d.add(groups, "", entry)
	}
}
