package risk

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// maxTurns is how many turns of a loop are followed one by one.
const maxTurns = 64

func (a *assessor) forLoop(loop *syntax.ForClause, in *word.Word) word.Word {
	var out output
	body := func() { out.add(a.statements(loop.Do, in)) }
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		a.substitutionsIn(loop.Loop)
		a.maybe(body)
		if counted, ok := loop.Loop.(*syntax.CStyleLoop); ok && counted.Cond == nil {
			a.judgeEndlessLoop(loop.Do)
		}
		return out.all()
	}
	items := a.expandWords(iter.Items)
	if !iter.InPos.IsValid() {
		items = a.arguments()
	}
	a.guards++
	defer func() { a.guards-- }()
	for i, item := range items {
		last := i == maxTurns || i > 0 && a.budget < baseBudget/2
		if last {
			item = word.Join(items[i:], "").Derived()
		}
		a.set(iter.Name.Value, item)
		if body(); last {
			break
		}
	}
	if len(items) == 0 {
		a.set(iter.Name.Value, word.Of(word.Unknown))
		a.maybe(body)
	}
	return out.all()
}

func neverEnds(condition string, until bool) bool {
	condition = strings.Trim(condition, "[(;)] \n")
	if until {
		return program.OneOf("false|/*/false", condition)
	}
	return program.OneOf(":|1|true|/*/true", condition)
}

// judgeEndlessLoop asks about a loop that starts jobs and then neither waits for them, pauses nor ends.
func (a *assessor) judgeEndlessLoop(body []*syntax.Stmt) {
	if jobs := a.jobsOf(body); (jobs.running && !jobs.waited || jobs.loose) && !jobs.paused && !jobs.ended {
		a.uncertain(func() { a.raise(rule.ForkBomb, "", "") })
	}
}

// jobControl is what one shell does about background jobs. Loose ones are beyond the reach of its wait.
type jobControl struct{ running, loose, waited, paused, ended bool }

func (a *assessor) jobsOf(body []*syntax.Stmt) (jobs jobControl) {
	visit := func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			if n.Background {
				jobs.running = true
				return false
			}
		case *syntax.Subshell:
			if a.enter() {
				inner := a.jobsOf(n.Stmts)
				jobs.loose, jobs.paused = jobs.loose || inner.loose || inner.running && !inner.waited, jobs.paused || inner.paused
				a.leave()
			}
			return false
		case *syntax.IfClause:
			if len(n.Cond) == 1 && n.Else == nil && neverEnds(a.sourceOf(n.Cond[0]), true) {
				return false
			}
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				name := n.Args[0].Lit()
				jobs.loose, jobs.waited = jobs.loose || name == "disown", jobs.waited || name == "wait"
				jobs.paused, jobs.ended = jobs.paused || program.OneOf("sleep|read", name), jobs.ended || program.OneOf("break|exit|return", name)
			}
		}
		return a.spend(1)
	}
	for _, s := range body {
		walk(s, visit)
	}
	return jobs
}
