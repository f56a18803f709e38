package risk

import (
	"path"
	"slices"
	"strings"

	"sayso/approvals/risk/inline"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

func (a *assessor) shellProgram(c *call) {
	operands := c.pick("all")
	for len(operands) > 1 && strings.HasPrefix(operands[0].Text, "+") {
		// Options may also be switched off, as in "bash +x -c ...".
		c.words = c.words[c.Operands[0].At+1:]
		if strings.HasSuffix(operands[0].Text, "o") {
			c.words = c.words[1:]
		}
		c.Args = c.program.Parse(texts(c.words[:min(len(c.words), maxTurns)]))
		operands = c.pick("all")
	}
	r := reader{shell: true}
	command, given := c.option("--command")
	switch {
	case given:
		c.out = a.runShellText(command, nil, c.in)
	case c.Has("-n") && !c.Has("-i"):
	case c.Has("-c") && len(operands) > 0:
		c.out = a.runShellText(operands[0], append([]word.Word{word.Of(c.name)}[:max(0, 2-len(operands))], operands[1:]...), c.in)
	case c.Has("-c"):
		a.runUnknown(c.input())
	case c.Has("-s") || len(operands) == 0:
		c.out = a.runInput(c.name, r.with(append([]word.Word{word.Of(c.name)}, operands...)), c.in)
	default:
		c.out = a.runFile(operands[0], r, operands[1:], c.in)
	}
}

func (a *assessor) interpreter(c *call) {
	r, operands := readerFor(c.program.Model), c.pick("all")
	if code := inlineCode(c, &operands); len(code) > 0 {
		if c.program.Model == program.JavaScript && c.Has("-p|--print") {
			code[0].Text = "console.log(" + code[0].Text + "\n)"
		}
		c.prints(a.runCode(word.Join(code, "\n"), r.with(append([]word.Word{{}}, operands...)), c.in))
		return
	}
	if module, ok := c.Value("-m"); ok && c.program.Model == program.Python {
		// A module is called much as a program of its name is.
		c.out = a.behaveLike(append([]word.Word{word.Of(module.Text)}, c.words[module.At+1:]...), c.in)
		return
	}
	if c.name == "deno" && len(operands) > 0 {
		if !program.OneOf("run|serve|*.*", c.Word(0)) {
			return
		}
		operands = c.pick("all if run|serve; all if !run|serve")
	}
	operands = append(c.pick("-f"), operands...)
	switch {
	case len(operands) > 0:
		c.prints(a.runFile(operands[0], r, operands[1:], c.in))
		// Scripts such as manage.py and artisan have tables of their own.
		if p, _ := lookUp(operands[0].Text); p == nil || strings.Contains(path.Base(operands[0].Text), ".") || p.Model == 0 && p.Does == nil {
			a.uncertain(func() { a.behaveLike(operands, nil) })
		}
	case c.in != nil || !slices.ContainsFunc(c.Options, func(o program.Option) bool { return o.Name != "i" && o.Name != "q" }):
		c.prints(a.runInput(c.name, r, c.in))
	}
}

// inlineCode returns the code that an interpreter is given as arguments, and takes it out of the operands.
func inlineCode(c *call, operands *[]word.Word) []word.Word {
	switch {
	case c.program.Model == program.Python:
		// All that follows -c or -m belongs to the code.
		i := slices.IndexFunc(c.Options, func(o program.Option) bool { return o.Name == "c" || o.Name == "m" })
		if i < 0 || c.Options[i].Name == "m" {
			return nil
		}
		*operands = c.words[c.Options[i].At+1:]
		return []word.Word{c.word(c.Options[i].Arg)}
	case c.name == "php":
		return c.pick("-r")
	case c.name == "expect":
		return c.pick("-c")
	case c.name == "deno":
		return c.pick("1 if eval")
	case c.program.Model == program.JavaScript && c.Has("-p") && !c.Has("-e") && len(*operands) > 0:
		return (*operands)[:1]
	case c.program.Model == program.Ruby:
		return c.pick("-e")
	}
	return c.pick("-e|-E|--eval|--print")
}

// readProgram judges code in another language by the commands that would do the same.
func (a *assessor) readProgram(text string, r reader, in *word.Word) word.Word {
	out := word.Of(word.Unknown)
	if !a.spend(len(text)) {
		return out
	}
	world := inline.World{Args: r.args[min(1, len(r.args)):], Input: out, Getenv: func(name string) word.Word {
		value, _ := a.value(name)
		return value
	}}
	if in != nil {
		world.Input = in.Derived()
	}
	outerPart := a.part
	a.childShell(nil, func() {
		for _, e := range inline.Read(r.lang, text, world) {
			a.part = e.Part
			out.Absorb(a.applyInline(e))
		}
	})
	a.part = outerPart
	return out
}

func (a *assessor) applyInline(e inline.Effect) word.Word {
	nothing := &word.Word{}
	switch e.Kind {
	case inline.Like:
		if a.spend(stepCost + len(e.Words[len(e.Words)-1].Text)) {
			return a.behaveLike(e.Words, &word.Word{Text: word.Unknown}).Derived()
		}
	case inline.Command:
		a.subshell(func() { a.run(e.Words, nothing) })
	case inline.ShellText:
		a.runShellText(e.Words[0], nil, nothing)
	case inline.SQL:
		if a.trust < programFile {
			a.runSQL(e.Words[0])
		}
	case inline.Print:
		if a.trust < programFile {
			return e.Words[0]
		}
	case inline.RemoteShell:
		a.raise(rule.RemoteShell, "", "")
	case inline.Prompt:
		a.interactive("a shell")
	case inline.ForkBomb:
		a.raise(rule.ForkBomb, "", "")
	case inline.TooDeep:
		a.tooDeep()
	}
	return word.Word{}
}

func (a *assessor) envProgram(c *call) {
	for _, name := range c.pick("-u|--unset") {
		a.setVariable(name.Text, []word.Word{{}}, true)
	}
	argv := c.pick("all")
	if c.Has("-i|--ignore-environment") || c.Word(0) == "-" {
		a.set(emptiedEnvironment, word.Word{})
	}
	if c.Word(0) == "-" {
		argv = argv[1:]
	}
	if split, ok := c.Value("-S|--split-string"); ok {
		rest := texts(c.words[split.At+1:])
		c.out = a.runShellText(c.word(split).With("env "+split.Text+" "+Quote(rest)), nil, c.in)
		return
	}
	if argv = a.takeAssignments(argv); len(argv) == 0 {
		c.out = environment()
		return
	}
	c.out = a.run(argv, c.in)
}

// switchUser judges sudo and su when they are given no command, and so start a shell.
func (a *assessor) switchUser(c *call, inner []word.Word) {
	startsShell := c.program.Style&program.Ordered == 0 || c.Has("-i|-s|--login|--shell")
	if c.name == "sudo" && c.Has("-S|--stdin") && c.in != nil {
		a.raise(rule.Security, "a password piped to sudo", "")
	}
	switch {
	case len(inner) == 1 && startsShell && strings.Contains(inner[0].Text, " "):
		a.runShellText(inner[0], nil, c.in)
	case len(inner) == 0 && startsShell && !c.Has("-c|--command|--session-command"):
		c.out = a.runInput(c.name, reader{shell: true}, c.in)
	}
}
