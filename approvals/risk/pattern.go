package risk

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/risk/program"
)

// anyText stands for an unquoted * in a command pattern. No word can hold it.
const anyText = "\x00"

// commandPattern splits one plain command into its words.
func commandPattern(command string) ([]string, bool) {
	stmts, err := parse(command)
	if err != nil || !isPlain(stmts) {
		return nil, false
	}
	call := stmts[0].Cmd.(*syntax.CallExpr)
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		for _, part := range arg.Parts {
			switch part := part.(type) {
			case *syntax.Lit:
				pieces := strings.Split(part.Value, `\*`)
				for j, piece := range pieces {
					pieces[j] = strings.ReplaceAll(unescape(piece, ""), "*", anyText)
				}
				words[i] += strings.Join(pieces, "*")
			case *syntax.SglQuoted:
				words[i] += singleQuoted(part)
			case *syntax.DblQuoted:
				for _, inner := range part.Parts {
					words[i] += unescape(inner.(*syntax.Lit).Value, escapedInQuotes)
				}
			}
		}
	}
	return words, true
}

// matchSequence matches items against patterns, of which star stands for any number of items.
func matchSequence(patterns, items []string, star string, match func(pattern, item string) bool) bool {
	p, i, lastStar, resume := 0, 0, -1, 0
	for i < len(items) {
		switch {
		case p < len(patterns) && patterns[p] == star:
			lastStar, resume = p, i
			p++
		case p < len(patterns) && match(patterns[p], items[i]):
			p, i = p+1, i+1
		case lastStar >= 0:
			resume++
			p, i = lastStar+1, resume
		default:
			return false
		}
	}
	for p < len(patterns) && patterns[p] == star {
		p++
	}
	return p == len(patterns)
}

// matchPath reports whether the pattern names the path or a folder above it.
func matchPath(pattern, p string) bool {
	patterns := append(strings.Split(strings.TrimSuffix(pattern, "/"), "/"), "**")
	return matchSequence(patterns, strings.Split(p, "/"), "**", program.Wildcard)
}
