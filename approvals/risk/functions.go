package risk

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// function is a shell function or an alias.
type function struct {
	body   *syntax.Stmt
	source string
	trust  trust
	called bool
	// active is set during a call, which began at these counts.
	active        bool
	forks, guards int
}

func (f *function) isAlias() bool {
	_, simple := f.body.Cmd.(*syntax.CallExpr)
	return simple
}

func (a *assessor) define(name string, body *syntax.Stmt, source string) {
	if a.functions == nil {
		a.functions = map[string]*function{}
	}
	f := &function{body: body, source: source, trust: a.trust}
	a.functions[name] = f
	if a.trust == typed {
		a.defined = append(a.defined, f)
	}
}

func (a *assessor) callFunction(f *function, argv []word.Word, in *word.Word) word.Word {
	if f.active {
		if a.forks > f.forks && a.guards == f.guards {
			a.raise(rule.ForkBomb, "", "")
		}
		return word.Of(word.Unknown)
	}
	source, params, guards, outerTrust := a.source, a.params, a.guards, a.trust
	f.called, f.active, f.forks, f.guards = true, true, a.forks, a.guards
	a.source, a.trust = f.source, max(a.trust, f.trust)
	a.params = append([]word.Word{a.param(0)}, argv[1:]...)
	outerLocals := a.locals
	a.locals = new([]change)
	out := a.statement(f.body, in)
	for _, c := range slices.Backward(*a.locals) {
		a.store(c.name, c.value)
	}
	a.locals = outerLocals
	f.active = false
	a.source, a.params, a.guards, a.trust = source, params, guards, outerTrust
	// The definition may have been in a subshell or a branch that was not taken; then the program runs instead.
	if p, _ := lookUp(argv[0].Text); p != nil && a.trust == typed {
		a.uncertain(func() { a.run(argv, in) })
	}
	return out
}

// judgeUncalled judges the functions and aliases that are left for later, since many agents keep their shell.
func (a *assessor) judgeUncalled() {
	for i := 0; i < len(a.defined); i++ {
		if f := a.defined[i]; !f.called {
			f.trust = reached
			a.uncertain(func() { a.callFunction(f, []word.Word{{}, word.Of(word.Unknown)}, nil) })
		}
	}
}
