package risk

import (
	"path"
	"strings"

	"sayso/approvals/action"
	"sayso/approvals/mask"
	"sayso/approvals/risk/place"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// Assess works out what the action would do, and judges that.
func Assess(act action.Action, env Env) (s Assessment) {
	a := newAssessor(act, env)
	// Input must never crash the gate, and what could not be read must not pass.
	defer func() {
		if recover() != nil {
			a.addFinding(Finding{Rule: string(rule.Unparsable), Verdict: Ask, Target: "it could not be analysed"})
			s = a.Assessment
		}
	}()
	a.assess()
	return a.Assessment
}

func (a *assessor) assess() {
	act := &a.action
	a.Family = action.FamilyRead
	switch act.Kind {
	case action.Shell:
		a.Family = action.FamilyCode
		a.assessShell()
	case action.Read:
		for _, p := range act.Paths {
			a.assessRead(p)
		}
	case action.Edit:
		a.Family = action.FamilyWrite
		for _, change := range act.Changes {
			a.assessChange(change)
		}
	case action.Fetch:
		for _, address := range act.URLs {
			a.assessFetch(address)
		}
	case action.Internal, action.Confirm, action.Plan, action.Choice:
	case action.MCP:
		a.Family = action.FamilySend
		a.assessTool(rule.ToolMCP, strings.TrimPrefix(act.Server+"/"+act.Tool, "/"))
	default:
		a.Family = action.FamilyCode
		a.assessTool(rule.ToolUnknown, act.Tool)
	}
	a.Scopes = union(nil, a.Scopes, func(s Scope) Scope { return s })
}

func (a *assessor) assessShell() {
	a.text = a.action.Command
	a.part = a.text
	stmts := a.parse(a.text)
	a.Plain = len(a.Findings) == 0 && isPlain(stmts)
	a.source = a.text
	a.statements(stmts, nil)
	a.judgeUncalled()
}

// toolPath reads a path that a tool was given. Agents expand ~ themselves.
func (a *assessor) toolPath(p string) word.Word {
	a.part = p
	if p == "~" || strings.HasPrefix(p, "~/") {
		p = a.home() + p[1:]
	}
	return word.Of(p)
}

func (a *assessor) assessRead(p string) {
	file, before := a.toolPath(p), a.raised
	a.read(file, false)
	if a.raised > before && a.Family == action.FamilyRead {
		a.Family = action.FamilyPersonal
	}
	a.scopeFile(file)
}

func (a *assessor) assessChange(change action.Change) {
	file := a.toolPath(change.Path)
	a.text = change.New
	a.scopeFile(file)
	if change.Op == action.Delete {
		a.delete(file, false)
		return
	}
	a.write(file, word.Of(word.Unknown), false)
	if a.places.Mark(a.locate(file)) == place.AgentSettings && strings.Contains(change.Old, "sayso-hook") {
		a.raiseAt(rule.GateHook, a.locate(file), "")
	}
	if change.MoveTo != "" {
		a.moveAway(file)
		to := a.toolPath(change.MoveTo)
		a.write(to, word.Of(word.Unknown), false)
		a.scopeFile(to)
	}
}

// scopeFile notes how far Always may reach: the folder, or just the file if it is special or lies directly in home.
func (a *assessor) scopeFile(file word.Word) {
	for _, p := range a.targets(file, true) {
		a.Scopes = append(a.Scopes, a.scopeOf(p))
	}
}

func (a *assessor) scopeOf(p string) Scope {
	dir := path.Dir(p)
	switch {
	case p == a.places.Workspace:
		return Scope{"folder", p}
	case a.places.Mark(p) != place.None || place.Within(a.places.Home, dir):
		return Scope{"file", shown(p)}
	}
	return Scope{"folder", shown(dir)}
}

func (a *assessor) assessFetch(address string) {
	if file, ok := fileURL(address); ok {
		a.assessRead(file)
		return
	}
	a.part = address
	host := hostOf(address)
	a.Scopes = append(a.Scopes, Scope{"host", host})
	before := a.raised
	a.contact(word.Of(address))
	if a.raised > before {
		a.Family = action.FamilyPersonal
	}
	if !isLocal(host) && mask.Text(address) != address {
		a.Family = action.FamilySend
		a.send(host, word.Word{Taint: word.Secret})
	}
}

// assessTool asks about a tool whose effects are unknown, and blocks it if its input names the gate's files.
func (a *assessor) assessTool(id rule.ID, name string) {
	a.part = name
	a.raise(id, name, name)
	a.addEffect(Effect{Verb: Runs, Target: name, Risky: true})
	a.Scopes = []Scope{{"tool", name}}
	for text := range strings.SplitSeq(strings.ReplaceAll(a.action.Input, `\/`, "/"), `"`) {
		if strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/") {
			a.guardGate(a.toolPath(text))
		}
	}
}
