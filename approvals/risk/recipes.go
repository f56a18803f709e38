package risk

import (
	"path"
	"strings"

	"sayso/approvals/risk/recipe"
	"sayso/approvals/risk/word"
)

// goalsOf separates a call's goals from the variables it sets.
func goalsOf(c *call) (goals []string, overrides map[string]string) {
	overrides = map[string]string{}
	counted := c.Has("-j|-l|--jobs")
	for _, operand := range c.Operands {
		if name, value, ok := strings.Cut(operand.Text, "="); ok {
			overrides[name] = value
		} else if strings.Trim(operand.Text, "0123456789"+word.Unknown) != "" || !counted {
			goals = append(goals, operand.Text)
		}
	}
	return goals, overrides
}

func (a *assessor) make(c *call) {
	if c.Has("-n|--dry-run|--just-print|--recon") {
		return
	}
	goals, overrides := goalsOf(c)
	candidates := c.pick("-f|--file|--makefile")
	if len(candidates) == 0 {
		candidates = []word.Word{word.Of("GNUmakefile"), word.Of("Makefile"), word.Of("makefile")}
	}
	text := word.Join(c.pick("--eval|-E"), "\n").Text + "\n"
	name := "Makefile"
	for _, file := range candidates {
		p := a.locate(file)
		given := a.made[p]
		if file.Text == "-" || file.Text == "/dev/stdin" {
			given = c.input()
			text += given.Text
		}
		if given.Is(word.Downloaded) {
			a.runUnknown(given)
		}
		if contents, ok := a.code(p); ok {
			name, text = a.scriptName(p), text+contents
			break
		}
	}
	if strings.TrimSpace(text) == "" {
		a.unreadHandle(name)
		return
	}
	book := recipe.Makefile(text, overrides, func(included string) string {
		contents, _ := a.code(a.locate(word.Of(included)))
		return contents
	})
	a.followRecipes(name, book, goals, c.in)
}

func (a *assessor) just(c *call) {
	goals, overrides := goalsOf(c)
	p, text, ok := a.findUp("justfile", "Justfile", ".justfile")
	if file, given := c.option("-f|--justfile"); given {
		p = a.locate(file)
		text, ok = a.code(p)
	}
	if !ok {
		a.unreadHandle("justfile")
		return
	}
	a.dir = path.Dir(p)
	// What follows the first goal may be its arguments, or more goals.
	book := recipe.Justfile(text, overrides)
	a.followRecipes(a.scriptName(p), book, book.Goals(goals), c.in)
}

func (a *assessor) followRecipes(file string, book *recipe.Book, goals []string, in *word.Word) {
	name := shown(shorten(strings.TrimSuffix(file+": "+strings.Join(goals, " "), ": ")))
	commands, complete := book.Commands(goals)
	text := strings.Join(commands, "\n")
	a.reach(name, shown(text), func() {
		for _, command := range commands {
			// A line that does not stand alone is part of a script that one shell reads whole.
			if _, err := parse(command); err != nil {
				commands = []string{text}
				break
			}
		}
		for _, command := range commands {
			a.runShellText(word.Of(command), nil, in)
		}
	})
	if !complete {
		a.unreadHandle(name)
	}
}
