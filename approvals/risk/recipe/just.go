package recipe

import (
	"strings"

	"sayso/approvals/risk/word"
)

// Justfile reads a justfile.
func Justfile(text string, overrides map[string]string) *Book {
	b := newBook(overrides)
	b.just = true
	var current []*target
	for _, line := range logicalLines(text) {
		name, value, assigns := strings.Cut(line, ":=")
		head, needs, isRule := strings.Cut(line, ":")
		switch words := strings.Fields(strings.TrimPrefix(head, "@")); {
		case strings.TrimSpace(line) == "" || line[0] == '#' || line[0] == '[':
		case line[0] == ' ' || line[0] == '\t':
			b.addLine(current, line)
		case assigns && len(words) == 2 && words[0] == "alias":
			b.rules[words[1]] = &target{name: words[1], needs: strings.Fields(value)}
		case assigns:
			b.set(strings.TrimSpace(strings.TrimPrefix(name, "export ")), b.justValue(strings.TrimSpace(value)))
		case isRule && len(words) > 0:
			t := b.target(words[0])
			t.needs = strings.FieldsFunc(needs, func(r rune) bool { return strings.ContainsRune(" \t()&", r) })
			current = []*target{t}
		}
	}
	return b
}

func (b *Book) justValue(expression string) string {
	if len(expression) >= 2 && strings.Count(expression, expression[:1]) == 2 && expression[len(expression)-1] == expression[0] {
		switch inner := expression[1 : len(expression)-1]; expression[0] {
		case '"', '\'':
			return inner
		case '`':
			b.atStart = append(b.atStart, inner)
		}
	}
	return word.Unknown
}

func (b *Book) interpolate(line string) string {
	var out strings.Builder
	for b.fuel > 0 {
		before, after, found := strings.Cut(line, "{{")
		out.WriteString(before)
		if !found {
			break
		}
		var name string
		name, line, _ = strings.Cut(after, "}}")
		value, ok := b.vars[strings.TrimSpace(name)]
		if !ok {
			value = word.Unknown
		}
		b.fuel -= len(value) + 1
		out.WriteString(value)
	}
	return out.String()
}

// Goals picks the recipes out of just's arguments: the first, and each later one that names a recipe.
func (b *Book) Goals(arguments []string) []string {
	var goals []string
	for i, argument := range arguments {
		if i == 0 || b.rules[argument] != nil {
			goals = append(goals, argument)
		}
	}
	return goals
}
