package risk

import (
	"path"
	"slices"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// builtin follows the commands that change the shell's state, or print what later commands build on.
func (a *assessor) builtin(c *call) word.Word {
	operands := c.words
	for len(operands) > 0 && len(operands[0].Text) > 1 && operands[0].Text[0] == '-' {
		operands = operands[1:]
	}
	var first word.Word
	if len(operands) > 0 {
		first = operands[0]
	}
	switch c.name {
	case "echo":
		return echo(c.words)
	case "printf":
		return a.printf(c.words)
	case "eval":
		return a.runCode(word.Join(withoutDashes(c.words), " "), inShell, c.in)
	case "source", ".":
		if len(operands) > 0 {
			return a.runFile(first, inShell, operands[1:], c.in)
		}
	case "cd", "pushd", "popd":
		a.moveTo(c.name, operands)
	case "pwd":
		return line(word.Of(a.dir))
	case "whoami":
		return line(word.Word{Text: path.Base(a.home()), Taint: word.Local | word.Telltale})
	case "which":
		return locateProgram(first.Text)
	case "dirname", "basename", "realpath", "readlink":
		return line(a.pathPart(c.name, first, len(operands)))
	case "mktemp":
		return line(a.mktemp(c))
	case "printenv":
		return a.printenv(operands)
	case "trap":
		if len(operands) > 1 {
			a.subshell(func() { a.runCode(first, inShell, nil) })
		}
	case "exit", "return":
		a.guards++ // what follows may not run
	default:
		return a.changeState(c, operands)
	}
	return word.Word{}
}

func (a *assessor) changeState(c *call, operands []word.Word) word.Word {
	switch c.name {
	case "export", "declare", "typeset", "local", "readonly":
		for _, w := range operands {
			a.setPair(w)
		}
	case "unset":
		for _, w := range operands {
			a.setVariable(w.Text, []word.Word{{}}, false)
		}
	case "set":
		return a.setBuiltin(c.words)
	case "shift":
		if len(operands) > 0 || a.guards > 0 {
			a.params = nil
		} else if len(a.params) > 1 && a.spend(len(a.params)) {
			a.params = slices.Delete(slices.Clone(a.params), 1, 2)
		}
	case "read", "mapfile", "readarray":
		a.readInto(operands, c.in)
	case "alias":
		for _, w := range operands {
			if name, body, ok := strings.Cut(w.Text, "="); ok {
				a.alias(name, body)
			}
		}
	case "hash":
		if len(c.words) > 1 && c.words[0].Text == "-p" {
			a.raiseSetting(rule.RunInjected, "hash", c.words[1])
		}
	}
	return word.Word{}
}

func withoutDashes(words []word.Word) []word.Word {
	if len(words) > 0 && words[0].Text == "--" {
		return words[1:]
	}
	return words
}

func line(w word.Word) word.Word { return w.With(w.Text + "\n") }

func locateProgram(name string) word.Word { return line(word.Of("/usr/bin/" + name)) }

func echo(words []word.Word) word.Word {
	options := ""
	for len(words) > 0 && program.OneOf("-n|-e|-E|-ne|-en", words[0].Text) {
		options, words = options+words[0].Text, words[1:]
	}
	out := word.Join(words, " ")
	if strings.Contains(options, "e") {
		out.Text = decodeEscapes(out.Text)
	}
	if strings.Contains(options, "n") {
		return out
	}
	return line(out)
}

func (a *assessor) printf(words []word.Word) word.Word {
	if len(words) > 2 && words[0].Text == "-v" && words[2].Text != "-v" {
		a.set(words[1].Text, a.printf(words[2:]))
		return word.Word{}
	}
	if words = withoutDashes(words); len(words) == 0 {
		return word.Word{}
	}
	format, args := words[0].With(decodeEscapes(words[0].Text)), words[1:]
	if strings.Count(words[0].Text, `\x`) > 1 {
		format.Taint |= word.Decoded
	}
	var out output
	for again := true; again && a.spend(len(format.Text)); {
		unused := len(args)
		args = applyFormat(&out, format, args)
		again = len(args) > 0 && len(args) < unused
	}
	return out.all()
}

// applyFormat prints the format once, and returns the arguments that it did not use.
func applyFormat(out *output, format word.Word, args []word.Word) []word.Word {
	for rest := format.Text; rest != ""; {
		var before string
		before, rest, _ = strings.Cut(rest, "%")
		out.add(format.With(before))
		if rest = strings.TrimLeft(rest, "-+ #0123456789."); rest == "" {
			break
		}
		verb := rest[0]
		rest = rest[1:]
		switch {
		case verb == '%':
			out.add(word.Of("%"))
		case len(args) > 0 && verb == 'b':
			out.add(args[0].With(decodeEscapes(args[0].Text)))
			args = args[1:]
		case len(args) > 0 && verb == 'q':
			out.add(args[0].With(Quote([]string{args[0].Text})))
			args = args[1:]
		case len(args) > 0:
			out.add(args[0])
			args = args[1:]
		}
	}
	return args
}

func (a *assessor) moveTo(name string, operands []word.Word) {
	old := a.dir
	switch {
	case name == "popd" && len(a.dirStack) > 0:
		a.dir, a.dirStack = a.dirStack[len(a.dirStack)-1], slices.Clip(a.dirStack[:len(a.dirStack)-1])
	case name != "cd" && len(operands) == 0:
		a.dir = word.Unknown
	case len(operands) == 0:
		home, _ := a.value("HOME")
		a.changeDir(home)
	case operands[0].Text == "-":
		previous, _ := a.value("OLDPWD")
		a.changeDir(previous)
	default:
		a.changeDir(operands[0])
	}
	if name == "pushd" && len(a.dirStack) < maxNesting {
		a.dirStack = append(a.dirStack, old)
	}
	a.set("OLDPWD", word.Of(old))
}

func (a *assessor) changeDir(dir word.Word) {
	a.guardGate(dir)
	if a.dir = a.locate(dir); len(a.dir) > maxTarget {
		a.dir = word.Unknown
	}
}

func (a *assessor) pathPart(name string, p word.Word, operands int) word.Word {
	switch {
	case operands != 1 || p.Text == word.Unknown:
		return p.Derived()
	case name == "dirname":
		return p.With(path.Dir(path.Clean(p.Text)))
	case name == "basename":
		return p.With(path.Base(p.Text))
	}
	return p.With(a.locate(p))
}

// mktemp names the new file. Its name is unknown, but never empty.
func (a *assessor) mktemp(c *call) word.Word {
	grammar := program.Program{Values: "-p --suffix", Style: program.Exact}
	c.Args = grammar.Parse(texts(c.words))
	dir := word.Of("/tmp")
	if given, ok := c.option("-p|--tmpdir"); ok {
		dir = given
	} else if templates := c.pick("1 if !-t|--tmpdir"); len(templates) > 0 {
		dir = word.Of(path.Dir(templates[0].Text))
	}
	p := a.locate(dir)
	if a.places.Zone(p) != place.Temp {
		p = "/tmp" // what was just made is scratch wherever it lies
	}
	return word.Of(p + "/tmp." + word.Unknown)
}

func (a *assessor) printenv(names []word.Word) word.Word {
	if len(names) == 0 {
		return environment()
	}
	var out output
	for _, name := range names {
		value, _ := a.value(name.Text)
		a.spend(len(value.Text))
		out.add(line(value))
	}
	return out.all()
}

// exportsAll is set after "set -a". No real variable has this name.
const exportsAll = "set -a"

func (a *assessor) setBuiltin(words []word.Word) word.Word {
	switch {
	case len(words) == 0:
		return environment()
	case program.OneOf("-a*|-ea*|allexport", words[len(words)-1].Text):
		a.set(exportsAll, word.Word{})
	case len(words) == 2 && words[0].Text == "+o" && words[1].Text == "history":
		a.raise(rule.Traces, "set +o history", "")
	case words[0].Text == "--" || !program.OneOf("-*|+*", words[0].Text):
		a.params = append([]word.Word{a.param(0)}, withoutDashes(words)...)
	}
	return word.Word{}
}

func (a *assessor) readInto(names []word.Word, in *word.Word) {
	value := word.Of(word.Unknown)
	if in != nil {
		text := strings.TrimSuffix(in.Text, "\n")
		if value = in.With(text); len(text) > maxTarget || strings.Contains(text, "\n") || len(names) > 1 && !in.Is(word.Found) {
			value = in.Derived()
		}
	}
	for _, name := range names {
		a.set(name.Text, value)
	}
}

// alias defines a function that passes its arguments on, which is what an alias does.
func (a *assessor) alias(name, body string) {
	if program.OneOf("sudo|su|ssh|passwd", name) {
		a.raiseSetting(rule.RunInjected, "alias "+name, word.Of(body)) // it would be handed a password
	}
	source := body + ` "$@"`
	stmts, err := parse(source)
	if err != nil || len(stmts) != 1 {
		source = "{ " + body + "\n}"
		stmts, _ = parse(source)
	}
	if len(stmts) == 1 && a.spend(len(source)) {
		a.define(name, stmts[0], source)
	}
}

// formatDate lets a date's format stand for the date. A dated name then has a known folder, and reads the same every day.
func formatDate(c *call) {
	if formats := c.pick("last"); len(formats) > 0 && strings.HasPrefix(formats[0].Text, "+") && !c.Has("-f|--file") {
		// These fields hold white space, at which the shell splits the name.
		spaced := strings.NewReplacer("%n", "\n", "%t", "\t", "%e", " %e", "%k", " %k", "%l", " %l", "%c", " %c", "%r", " %r", "%X", " %X", "%_", " %_")
		c.out = line(formats[0].With(spaced.Replace(formats[0].Text[1:])))
	} else if c.Has("-I|--iso-8601") && !c.Has("-f|--file") {
		c.out = line(word.Of("%F"))
	}
}
