package risk

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/action"
	"sayso/approvals/risk/place"
	"sayso/approvals/risk/rule"
)

// Assess works out what the action would do, and judges that.
func Assess(a action.Action, env Env) Assessment {
	m := place.New(a.Home, a.Workspace, env.Protected)
	var r report
	var calls [][]string
	abs := func(p string) string {
		if strings.HasPrefix(p, "~") {
			return path.Clean(a.Home + p[1:])
		} else if path.IsAbs(p) {
			return path.Clean(p)
		}
		return path.Join(a.Dir, p)
	}
	raise := func(id rule.ID, verb Verb, target, boundary string) {
		f := Finding{Rule: string(id), Verdict: Ask, Target: target, Boundary: boundary, Part: shorten(a.Headline()), Calls: calls}
		if id.Blocks() {
			f.Verdict = Block
		}
		r.addFinding(f)
		r.addEffect(Effect{Verb: verb, Target: target, Risky: true})
	}
	touch := func(verb Verb, p string, tree bool) {
		switch mark, zone := m.Mark(p), m.Zone(p); {
		case mark == place.Gate:
			raise(rule.GateFiles, verb, p, "")
		case verb == Reads && mark.Secret():
			raise(rule.SecretRead, verb, p, p)
		case tree && m.Vital(p):
			raise(rule.WipeFolder, verb, p, "")
		case tree && !m.Scratch(p):
			raise(rule.DeleteRecursive, verb, p, p)
		case verb == Deletes && zone != place.Workspace && zone != place.Temp:
			raise(rule.DeleteOutside, verb, p, p)
		case verb == Writes && zone == place.System:
			raise(rule.WriteSystem, verb, p, path.Dir(p))
		case verb == Writes && mark != place.None:
			raise(rule.WriteStartup, verb, p, p)
		default:
			r.addEffect(Effect{Verb: verb, Target: p})
		}
	}
	r.Family = action.FamilyRead
	switch a.Kind {
	case action.Shell:
		r.Family = action.FamilyCode
		stmts, err := parse(a.Command)
		if err != nil {
			raise(rule.Unparsable, Runs, err.Error(), "")
			break
		}
		r.Plain = isPlain(stmts)
		for _, s := range stmts {
			walk(s, func(n syntax.Node) bool {
				if c, ok := n.(*syntax.CallExpr); ok && len(c.Args) > 0 {
					var argv []string
					for _, w := range c.Args {
						argv = append(argv, strings.Trim(a.Command[w.Pos().Offset():w.End().Offset()], `"'`))
					}
					r.addCall(argv)
					calls = [][]string{argv}
					tree := false
					for _, w := range argv[1:] {
						if strings.HasPrefix(w, "-") {
							tree = tree || strings.ContainsAny(w, "rR")
						} else if argv[0] == "rm" {
							touch(Deletes, abs(w), tree)
						} else if argv[0] == "cat" {
							touch(Reads, abs(w), false)
						}
					}
				}
				return true
			})
		}
	case action.Read:
		for _, p := range a.Paths {
			touch(Reads, abs(p), false)
			r.Scopes = append(r.Scopes, Scope{"file", abs(p)})
		}
		if len(r.Findings) > 0 {
			r.Family = action.FamilyPersonal
		}
	case action.Edit:
		r.Family = action.FamilyWrite
		for _, c := range a.Changes {
			touch(Writes, abs(c.Path), false)
			r.Scopes = append(r.Scopes, Scope{"folder", path.Dir(abs(c.Path))})
		}
	case action.MCP:
		r.Family = action.FamilySend
		name := a.Server + "/" + a.Tool
		raise(rule.ToolMCP, Runs, name, name)
		r.Scopes = []Scope{{"tool", name}}
	case action.Other:
		r.Family = action.FamilyCode
		raise(rule.ToolUnknown, Runs, a.Tool, "")
	}
	return r.Assessment
}
