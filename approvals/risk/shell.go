package risk

import (
	"errors"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// shell is the state of the shell that is being followed.
type shell struct {
	source    string // the text that the present statements were parsed from
	dir       string
	dirStack  []string
	params    []word.Word // $0, $1 and so on
	functions map[string]*function
	defined   []*function
	variables
	// captured is set while output goes to a pipe, file or substitution, and not to the agent.
	captured bool
	// forks and guards count the enclosing pipes and background jobs, and the enclosing conditions.
	forks, guards int
}

func (a *assessor) parse(text string) []*syntax.Stmt {
	stmts, err := parse(text)
	switch {
	case errors.Is(err, errTooDeep):
		a.tooDeep()
	case err != nil && len(a.running) > 0:
		a.markUnread(a.running[len(a.running)-1])
	case err != nil:
		a.raise(rule.Unparsable, shorten(err.Error()), "")
	}
	return stmts
}

// interpret follows shell text in the present shell.
func (a *assessor) interpret(text string, in *word.Word) word.Word {
	if !a.spend(len(text)) {
		return word.Word{}
	}
	outer := a.source
	a.source = text
	out := a.statements(a.parse(text), in)
	a.source = outer
	return out
}

// output gathers what several commands print.
type output struct{ parts []word.Word }

func (o *output) add(w word.Word) {
	if w.Text != "" {
		o.parts = append(o.parts, w)
	}
}

func (o *output) all() word.Word { return word.Join(o.parts, "") }

// statements follows each statement with this standard input, which is nil for none, and returns what they print.
func (a *assessor) statements(stmts []*syntax.Stmt, in *word.Word) word.Word {
	if len(stmts) == 1 {
		return a.statement(stmts[0], in)
	}
	var out output
	for _, s := range stmts {
		out.add(a.statement(s, in))
	}
	return out.all()
}

func (a *assessor) statement(s *syntax.Stmt, in *word.Word) word.Word {
	if !a.spend(stepCost) {
		return word.Word{}
	}
	outerPart := a.part
	if _, chained := s.Cmd.(*syntax.BinaryCmd); !chained {
		a.part = a.sourceOf(s)
	}
	var out word.Word
	if s.Background || s.Coprocess {
		a.forked(func() { out = a.redirected(s, in) })
	} else {
		out = a.redirected(s, in)
	}
	if !a.captured {
		a.show(out)
		out = word.Word{}
	}
	a.part = outerPart
	return out
}

func (a *assessor) sourceOf(n syntax.Node) string {
	start, end := n.Pos().Offset(), min(n.End().Offset(), uint(len(a.source)))
	return a.source[min(start, end):end]
}

// show judges what reaches the agent's eyes.
func (a *assessor) show(out word.Word) {
	if out.Is(word.Exposed) && a.trust <= reached {
		before := a.raised
		a.raise(rule.SecretReveal, out.Origin, out.Origin)
		a.note(Reads, "$"+out.Origin, "", before)
	}
}

func (a *assessor) command(cmd syntax.Command, in *word.Word) word.Word {
	switch cmd := cmd.(type) {
	case nil:
		return word.Word{}
	case *syntax.CallExpr:
		return a.simpleCommand(cmd, in)
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return a.pipeline(cmd, in)
		}
		return a.andOr(cmd, in)
	}
	if !a.enter() {
		return word.Word{}
	}
	defer a.leave()
	return a.compound(cmd, in)
}

func (a *assessor) compound(cmd syntax.Command, in *word.Word) word.Word {
	var out output
	switch cmd := cmd.(type) {
	case *syntax.Block:
		return a.statements(cmd.Stmts, in)
	case *syntax.Subshell:
		a.subshell(func() { out.add(a.statements(cmd.Stmts, in)) })
	case *syntax.IfClause:
		for clause := cmd; clause != nil; clause = clause.Else {
			out.add(a.statements(clause.Cond, in))
			a.maybe(func() { out.add(a.statements(clause.Then, in)) })
		}
	case *syntax.WhileClause:
		out.add(a.statements(cmd.Cond, in))
		a.maybe(func() { out.add(a.statements(cmd.Do, in)) })
		if len(cmd.Cond) == 1 && neverEnds(a.sourceOf(cmd.Cond[0]), cmd.Until) {
			a.judgeEndlessLoop(cmd.Do)
		}
	case *syntax.ForClause:
		return a.forLoop(cmd, in)
	case *syntax.CaseClause:
		a.expandText(cmd.Word)
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				a.substitutionsIn(pattern)
			}
			a.maybe(func() { out.add(a.statements(item.Stmts, in)) })
		}
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			a.define(cmd.Name.Value, cmd.Body, a.source)
		}
	case *syntax.DeclClause:
		return a.declare(cmd)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.statement(cmd.Stmt, in)
		}
	case *syntax.CoprocClause:
		a.forked(func() { a.statement(cmd.Stmt, nil) })
	default:
		a.substitutionsIn(cmd)
	}
	return out.all()
}

func isPipe(b *syntax.BinaryCmd) bool { return b.Op == syntax.Pipe || b.Op == syntax.PipeAll }

// links lists, in order, the operators of a chain of one sort. Chains lean left and may be very long.
func links(last *syntax.BinaryCmd) []*syntax.BinaryCmd {
	chain := []*syntax.BinaryCmd{last}
	for {
		left := chain[len(chain)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner) != isPipe(last) || len(left.Redirs) > 0 {
			slices.Reverse(chain)
			return chain
		}
		chain = append(chain, inner)
	}
}

func (a *assessor) andOr(last *syntax.BinaryCmd, in *word.Word) word.Word {
	chain := links(last)
	var out output
	out.add(a.statement(chain[0].X, in))
	a.guards++
	for _, link := range chain {
		if link.Op == syntax.AndStmt {
			out.add(a.statement(link.Y, in))
		} else {
			a.maybe(func() { out.add(a.statement(link.Y, in)) })
		}
	}
	a.guards--
	return out.all()
}

func (a *assessor) pipeline(last *syntax.BinaryCmd, in *word.Word) word.Word {
	chain, captured := links(last), a.captured
	var flow word.Word
	a.captured = true
	a.forked(func() { flow = a.statement(chain[0].X, in) })
	for _, link := range chain {
		input := flow
		a.captured = captured || link != last
		a.forked(func() { flow = a.statement(link.Y, &input) })
	}
	return flow
}

func (a *assessor) forked(step func()) {
	a.forks++
	a.subshell(step)
	a.forks--
}

func (a *assessor) simpleCommand(call *syntax.CallExpr, in *word.Word) word.Word {
	a.input = in
	argv := a.expandWords(call.Args)
	if len(argv) == 0 {
		for _, assign := range call.Assigns {
			a.assign(assign, false)
		}
		return word.Word{}
	}
	// Assignments before a command last for that command only.
	for _, assign := range call.Assigns {
		old := a.vars[assign.Name.Value]
		defer a.store(assign.Name.Value, old)
		a.assign(assign, true)
	}
	if f := a.functions[argv[0].Text]; f != nil && (!f.active || !f.isAlias()) {
		return a.callFunction(f, argv, in)
	}
	return a.run(argv, in)
}
