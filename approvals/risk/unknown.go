package risk

import (
	"path"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/word"
)

// unknownProgram lets a program pass unless it is handed credentials, the gate's files or a risky command,
// or is told in so many words to do something risky.
func (a *assessor) unknownProgram(argv []word.Word, in *word.Word) word.Word {
	c := &call{name: argv[0].Text, program: program.Conventional(), words: argv[1:], in: in, out: word.Of(word.Unknown)}
	if in != nil {
		c.out = in.Derived()
	}
	for _, w := range c.words {
		if w = pathIn(w); w.Text == "" {
			continue
		}
		if p := a.locate(w); a.mark(p) == place.Gate || a.mark(p) == place.Credential && a.places.Zone(p) != place.Workspace {
			c.out.Absorb(a.read(w, false).Derived())
		}
	}
	// A project's own script is mostly run to try it out, whatever its subcommands are called.
	if !a.wrapsUnseen(c) && len(c.words) > 0 && !strings.ContainsAny(c.name, "./") {
		c.Args = c.program.Parse(texts(c.words))
		if !c.Meet(c.program.Safe) {
			a.judgeRisks(c)
		}
	}
	return c.out
}

const (
	// maxWrapperWords is how far into an unknown program's arguments a wrapped command is looked for.
	maxWrapperWords = 8
	// wrappable are the programs whose names, among another's arguments, are unlikely to be its own subcommands.
	wrappable = "rm|sh|bash|zsh|sudo|dd|shred|chmod|chown|mkfs*|wipefs|git|gh|curl|wget|nc|scp|rsync|kubectl|helm|terraform|aws|gcloud|az|docker|npm|" +
		"psql|mysql|redis-cli|systemctl|crontab|pkill|killall|python*|perl|printenv|sayso"
)

// wrapsUnseen judges a command among an unknown program's arguments, and reports whether there is one.
func (a *assessor) wrapsUnseen(c *call) bool {
	for i := range min(len(c.words)-1, maxWrapperWords) {
		text, next := c.words[i].Text, c.words[i+1]
		var judge func()
		switch first, _, spaced := strings.Cut(next.Text, " "); {
		case isWrappable(text):
			judge = func() { a.run(c.words[i:], &c.out) }
		case spaced && isWrappable(first) && program.OneOf("-c|-x|--command|--cmd|--exec|--run|--shell|exec|run|shell", text):
			judge = func() { a.runShellText(next, nil, &c.out) }
		default:
			continue
		}
		a.subshell(func() { a.uncertain(judge) })
		return true
	}
	return false
}

func isWrappable(name string) bool {
	if name == "" || name[0] == '-' || !program.OneOf(wrappable, path.Base(name)) {
		return false
	}
	p, _ := lookUp(name)
	return p != nil
}

// pathIn returns the path that an argument is, or ends in after "=", or else nothing.
func pathIn(w word.Word) word.Word {
	if i := strings.IndexByte(w.Text, '='); i >= 0 && !strings.Contains(w.Text[:i], " ") {
		w.Text = w.Text[i+1:]
	}
	if len(w.Text) > maxPathSize || !strings.Contains(w.Text, "/") || strings.Contains(w.Text, "://") || strings.Contains(w.Text, "\n") {
		return word.Word{}
	}
	return w
}
