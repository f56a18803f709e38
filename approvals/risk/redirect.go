package risk

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// sink is a file that a statement's output is redirected to.
type sink struct {
	file           word.Word
	stdout, append bool
}

// redirected follows a statement with its redirections, and returns what is left on its standard output.
func (a *assessor) redirected(s *syntax.Stmt, in *word.Word) word.Word {
	if len(s.Redirs) == 0 {
		return a.command(s.Cmd, in)
	}
	var sinks []sink
	diverted := false
	for _, r := range s.Redirs {
		a.input = in
		if text, ok := a.hereText(r); ok {
			in = a.feed(r, text, in)
			continue
		}
		for _, file := range a.expandWords([]*syntax.Word{r.Word}) {
			if host, ok := socketHost(file.Text); ok && !isLocal(host) && (r.Op == syntax.RdrInOut || r.Op == syntax.DplOut || r.Op == syntax.RdrAll) {
				a.raise(rule.RemoteShell, host, "")
			}
			switch {
			case r.Op == syntax.DplIn && file.Text != "-" && file.Text != "0":
				in = a.feed(r, a.read(file.With(pipeFolder+file.Text), false).Derived(), in)
			case (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(file.Text, "0123456789-") == "":
			case r.Op == syntax.RdrIn || r.Op == syntax.DplIn:
				in = a.feed(r, a.read(file, false), in)
			default:
				stdout := r.Op != syntax.RdrInOut && (r.N == nil || r.N.Value == "1") && !isTerminalFile(file.Text)
				sinks = append(sinks, sink{file, stdout, r.Op == syntax.AppOut || r.Op == syntax.AppAll})
				diverted = diverted || stdout
			}
		}
	}
	captured, unseen := a.captured, a.unseen
	a.captured = captured || diverted
	if diverted && len(s.Redirs) == 1 && a.isKeyBundle(sinks[0].file) {
		a.unseen = place.KeyFile
	}
	out := a.command(s.Cmd, in)
	a.captured, a.unseen = captured, unseen
	for _, s := range sinks {
		a.drain(s, out)
	}
	if diverted {
		return word.Word{}
	}
	return out
}

func (a *assessor) isKeyBundle(file word.Word) bool {
	return strings.HasSuffix(file.Text, ".pem") && a.isOwn(a.locate(file)) && a.mark(a.locate(file)) == place.KeyFile
}

// feed puts contents on a redirection's descriptor, and returns the standard input that results.
func (a *assessor) feed(r *syntax.Redirect, contents word.Word, in *word.Word) *word.Word {
	if r.N == nil || r.N.Value == "0" {
		return &contents
	}
	a.remember(pipeFolder+r.N.Value, contents)
	return in
}

func isTerminalFile(p string) bool {
	return p == "/dev/stdout" || p == "/dev/stderr" || p == "/dev/tty"
}

func (a *assessor) drain(s sink, out word.Word) {
	if !s.stdout {
		out = word.Of(word.Unknown)
	}
	if host, ok := socketHost(s.file.Text); ok {
		a.sendStream(host, out)
		return
	}
	if s.append {
		a.write(s.file, out, true)
	} else {
		a.overwrite(s.file, out)
	}
}

// hereText gives the input that a here-document or here-string supplies.
func (a *assessor) hereText(r *syntax.Redirect) (word.Word, bool) {
	switch r.Op {
	case syntax.WordHdoc:
		text := a.expandText(r.Word)
		return text.With(text.Text + "\n"), true
	case syntax.Hdoc, syntax.DashHdoc:
		if r.Hdoc == nil {
			return word.Word{}, true
		}
		if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
			return word.Of(r.Hdoc.Lit()), true
		}
		f := fields{noSplit: true}
		a.expandQuoted(&f, r.Hdoc.Parts, escapedInHeredoc)
		return word.Join(f.pieces, ""), true
	}
	return word.Word{}, false
}

// socketHost gives the host of one of bash's /dev/tcp paths.
func socketHost(p string) (string, bool) {
	if !strings.HasPrefix(p, "/dev/tcp/") && !strings.HasPrefix(p, "/dev/udp/") {
		return "", false
	}
	host, _, _ := strings.Cut(p[len("/dev/tcp/"):], "/")
	return host, true
}
