package risk

import (
	"path"
	"slices"
	"strings"

	"sayso/approvals/risk/inline"
	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// reader says what reads a piece of code.
type reader struct {
	shell   bool
	shebang bool // the code's first line decides
	sourced bool // the present shell, whose state it may change
	lang    inline.Language
	args    []word.Word // $0 and what follows
}

var (
	inShell   = reader{shell: true, sourced: true}
	byShebang = reader{shell: true, shebang: true}
)

func readerFor(model program.Model) reader {
	switch model {
	case program.Shell:
		return reader{shell: true}
	case program.Python:
		return reader{lang: inline.Python}
	case program.JavaScript, program.PackageScripts:
		return reader{lang: inline.JavaScript}
	case program.Ruby:
		return reader{lang: inline.Ruby}
	case program.Perl:
		return reader{lang: inline.Perl}
	case program.Awk:
		return reader{lang: inline.Awk}
	}
	return reader{lang: inline.Other}
}

func (r reader) with(args []word.Word) reader {
	r.args = args
	return r
}

// settle reads a script's #! line.
func (r reader) settle(text string) reader {
	first, _, _ := strings.Cut(text[:min(len(text), 256)], "\n")
	if !r.shebang || !strings.HasPrefix(first, "#!") {
		return r
	}
	for field := range strings.FieldsSeq(first[2:]) {
		if p, _ := lookUp(field); p != nil && p.Model != program.Env {
			return readerFor(p.Model).with(r.args)
		}
	}
	return readerFor(0).with(r.args)
}

func isWholeFile(w word.Word) bool {
	return w.Is(word.Whole) && strings.TrimSpace(w.Text) == word.Unknown
}

// runShellText judges text that a new shell is handed.
func (a *assessor) runShellText(code word.Word, args []word.Word, in *word.Word) word.Word {
	return a.runCode(code, reader{shell: true, args: args}, in)
}

// runCode judges code that is given in the command itself, or that flows in from another command.
func (a *assessor) runCode(code word.Word, r reader, in *word.Word) word.Word {
	if a.trust == typed {
		a.Plain = false
	}
	switch {
	case isWholeFile(code):
		return a.runFile(word.Of(code.Origin), r, r.args[min(1, len(r.args)):], in)
	case !r.shell && !code.Known() && !strings.HasPrefix(strings.TrimSpace(code.Text), word.Unknown):
		// A value that is put into a program's text is data, wherever it came from.
	case code.Is(word.Downloaded | word.Decoded):
		a.runUnknown(code)
		if strings.TrimSpace(code.Text) == word.Unknown {
			return code.Derived()
		}
	case !r.shell && strings.TrimSpace(code.Text) == word.Unknown:
		a.runUnknown(code)
	}
	out := a.readCode(code.Text, r, in)
	out.Absorb(code.Derived())
	return out
}

func (a *assessor) readCode(text string, r reader, in *word.Word) (out word.Word) {
	switch {
	case !r.shell:
		return a.readProgram(text, r, in)
	case r.sourced && len(r.args) == 0:
		return a.interpret(text, in)
	case r.sourced:
		params := a.params
		a.params = r.args
		out = a.interpret(text, in)
		a.params = params
	default:
		a.childShell(r.args, func() { out = a.interpret(text, in) })
	}
	return out
}

// runFile judges a script, as an earlier command wrote it or else as it is on the disk.
func (a *assessor) runFile(file word.Word, r reader, args []word.Word, in *word.Word) word.Word {
	r.args = append([]word.Word{file}, args...)
	if program.OneOf("-|/dev/stdin|/dev/fd/0|/proc/self/fd/0", file.Text) {
		return a.runInput("a shell", r, in)
	}
	if program.OneOf("http://*|https://*", file.Text) || file.Is(word.Downloaded) && !file.Known() {
		a.raise(rule.RunDownload, "", "")
	}
	a.guardGate(file)
	p, out := a.throughMadeLinks(a.locate(file), true), word.Of(word.Unknown)
	if mark := a.mark(p); mark.Secret() {
		// Loading a project's variables shows nothing. They are left unread, so that no assessment carries them.
		if mark == place.Credential || !r.sourced {
			a.judgeRead(p, false)
		}
		if !a.made[p].Known() || a.made[p].Text == "" {
			return out
		}
	}
	code, made := a.made[p]
	switch {
	case made && strings.HasPrefix(p, pipeFolder):
		return a.runCode(code, r, in)
	case program.OneOf("/dev/fd/*|/proc/*/fd/*", p):
		a.runUnknown(code)
		return out
	case !made && a.wasFetched(p) && !program.OneOf("configure|autogen.sh|gradlew|mvnw|activate|setup.py", path.Base(p)):
		// Building from source is installing a package, but any other file of a download is just code from the network.
		a.raise(rule.RunDownload, "", "")
	case made && isWholeFile(code):
		p = code.Origin
	case made && (code.Is(word.Downloaded|word.Decoded) || code.Text != word.Unknown):
		outer := a.trust
		a.trust = max(outer, reached)
		delete(a.made, p) // so that a script which runs itself ends
		out = a.runCode(code, r.settle(code.Text), in)
		a.made[p], a.trust = code, outer
		if code.Known() || code.Is(word.Downloaded) {
			return out
		}
	}
	a.reachFile(p, func(text string) {
		if r = r.settle(text); !r.shell {
			a.trust = max(a.trust, programFile)
		}
		out.Absorb(a.readCode(text, r, in).Derived())
	})
	return out
}

// runInput judges a shell or interpreter that takes its code from standard input.
func (a *assessor) runInput(name string, r reader, in *word.Word) word.Word {
	if in == nil {
		a.interactive(name)
		return word.Of(word.Unknown)
	}
	return a.runCode(*in, r, &word.Word{})
}

// interactive asks about a prompt for commands: what is typed into it later passes no hook.
func (a *assessor) interactive(name string) {
	if !a.throwaway && a.trust == typed {
		a.raise(rule.RunInteractive, name, "")
	}
}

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
