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
	spawns, paced := false, false
	for _, s := range body {
		walk(s, func(n syntax.Node) bool {
			stmt, ok := n.(*syntax.Stmt)
			if !ok {
				return a.spend(1)
			}
			spawns = spawns || stmt.Background
			if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && !stmt.Background && len(call.Args) > 0 {
				paced = paced || program.OneOf("wait|sleep|read|break|exit|return", call.Args[0].Lit())
			}
			return true
		})
	}
	if spawns && !paced {
		a.uncertain(func() { a.raise(rule.ForkBomb, "", "") })
	}
}
