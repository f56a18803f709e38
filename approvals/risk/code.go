package risk

import (
	"path"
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

// trust is that of a file which this reader is given.
func (r reader) trust() trust {
	if r.shell {
		return reached
	}
	return programFile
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
	case !made && a.wasFetched(p) && !a.isProjectProgram(p, r) && !program.OneOf("configure|autogen.sh|gradlew|mvnw|activate|setup.py", path.Base(p)):
		// Building from source is installing a package, but any other file of a download is just code from the network.
		a.raise(rule.RunDownload, "", "")
	case made && isWholeFile(code):
		p = code.Origin
	case made && (code.Is(word.Downloaded|word.Decoded) || code.Text != word.Unknown):
		outer := a.trust
		r = r.settle(code.Text)
		a.trust = max(outer, r.trust())
		delete(a.made, p) // so that a script which runs itself ends
		out = a.runCode(code, r, in)
		a.made[p], a.trust = code, outer
		if code.Known() || code.Is(word.Downloaded) {
			return out
		}
	}
	a.reachFile(p, func(text string) {
		r = r.settle(text)
		a.trust = max(a.trust, r.trust())
		out.Absorb(a.readCode(text, r, in).Derived())
	})
	return out
}

// isProjectProgram reports whether a file is more likely the project's own than part of an archive that was unpacked beside it.
func (a *assessor) isProjectProgram(p string, r reader) bool {
	return !r.shell && path.Dir(p) == a.places.Workspace && !strings.Contains(path.Base(p), "install")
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
