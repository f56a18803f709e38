package risk

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/word"
)

// fields builds the arguments that a word expands to.
type fields struct {
	done    []word.Word
	pieces  []word.Word
	noSplit bool
	// separators is the value of IFS, if the action set one.
	separators string
}

func (f *fields) add(w word.Word) { f.pieces = append(f.pieces, w) }

func (f *fields) end() {
	if len(f.pieces) > 0 {
		f.done = append(f.done, word.Join(f.pieces, ""))
		f.pieces = f.pieces[:0]
	}
}

// addUnquoted adds an expansion that the shell splits at blanks and matches against file names.
func (f *fields) addUnquoted(w word.Word) {
	if f.noSplit {
		f.add(w)
		return
	}
	for rest := w.Text; rest != ""; {
		i := strings.IndexAny(rest, cmp.Or(f.separators, " \t\n"))
		if i < 0 {
			i = len(rest)
		}
		if i > 0 {
			piece := w.With(rest[:i])
			piece.Glob = place.IsGlob(piece.Text)
			f.add(piece)
		}
		if i < len(rest) {
			f.end()
			i++
		}
		rest = rest[i:]
	}
}

// expandWords expands a command's words to its arguments.
func (a *assessor) expandWords(words []*syntax.Word) []word.Word {
	f := fields{done: make([]word.Word, 0, len(words))}
	if ifs, ok := a.own("IFS"); ok && len(ifs) > 0 && ifs[0].Known() && len(ifs[0].Text) < 16 {
		f.separators = ifs[0].Text
	}
	for _, w := range words {
		if lit, ok := w.Parts[0].(*syntax.Lit); ok && len(w.Parts) == 1 && !strings.ContainsAny(lit.Value, `\~{`) {
			f.done = append(f.done, word.Word{Text: lit.Value, Glob: place.IsGlob(lit.Value)})
			continue
		}
		for _, parts := range a.braces(w) {
			a.expandParts(&f, parts)
			f.end()
		}
	}
	return f.done
}

// expandText expands a word where the shell does not split it, as in an assignment.
func (a *assessor) expandText(w *syntax.Word) word.Word {
	if w == nil {
		return word.Word{}
	}
	f := fields{noSplit: true}
	a.expandParts(&f, w.Parts)
	return word.Join(f.pieces, "")
}

func (a *assessor) expandParts(f *fields, parts []syntax.WordPart) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 {
				text = a.expandTilde(f, text, len(parts) == 1)
			}
			glob := !f.noSplit && hasWildcard(text)
			f.add(word.Word{Text: unescape(text, ""), Glob: glob})
		case *syntax.SglQuoted:
			f.add(word.Of(singleQuoted(part)))
		case *syntax.DblQuoted:
			a.expandQuoted(f, part.Parts, escapedInQuotes)
		case *syntax.ExtGlob:
			// It matches some of the names that * would.
			f.add(word.Word{Text: "*", Glob: true, Taint: word.Narrowed})
		default:
			for j, value := range a.expansion(part) {
				if j > 0 {
					f.separate()
				}
				f.addUnquoted(value)
			}
		}
	}
}

// separate stands between the items of an array.
func (f *fields) separate() {
	if f.noSplit {
		f.add(word.Of(" "))
	} else {
		f.end()
	}
}

func (a *assessor) expandQuoted(f *fields, parts []syntax.WordPart, escaped string) {
	if len(parts) == 0 {
		f.add(word.Word{})
	}
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			f.add(word.Of(unescape(lit.Value, escaped)))
			continue
		}
		for j, value := range a.expansion(part) {
			if j > 0 {
				f.separate()
			}
			f.add(value)
		}
	}
}

// expandTilde adds the home folder that the text starts with, also after "NAME=", and returns the rest.
func (a *assessor) expandTilde(f *fields, text string, alone bool) string {
	prefix, tail := "", text
	if name, value, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		prefix, tail = name+"=", "~"+value
	}
	if !strings.HasPrefix(tail, "~") {
		return text
	}
	user, _, slash := strings.Cut(tail[1:], "/")
	home, _ := a.value("HOME")
	switch {
	case !slash && !alone:
		return text
	case user == "" || user == path.Base(a.home()):
	case user == "+":
		home = word.Of(a.dir)
	case user == "-":
		home, _ = a.value("OLDPWD")
	case user == "root":
		home = word.Of("/root")
	case syntax.ValidName(user):
		home = word.Of("/home/" + user)
	default:
		return text
	}
	f.add(home.With(prefix + home.Text))
	return tail[1+len(user):]
}

// expansion gives the values of a variable, substitution or sum.
func (a *assessor) expansion(part syntax.WordPart) []word.Word {
	if !a.enter() {
		return nil
	}
	defer a.leave()
	var values []word.Word
	switch part := part.(type) {
	case *syntax.ParamExp:
		values = a.parameter(part)
	case *syntax.CmdSubst:
		out := a.capture(part.Stmts, a.input)
		values = []word.Word{out.With(strings.TrimRight(out.Text, "\n"))}
	case *syntax.ProcSubst:
		values = []word.Word{a.processSubstitution(part)}
	default:
		a.substitutionsIn(part)
		values = []word.Word{word.Of("1" + word.Unknown)}
	}
	for _, value := range values {
		if !a.spend(len(value.Text) + 1) {
			return nil
		}
	}
	return values
}

func (a *assessor) capture(stmts []*syntax.Stmt, in *word.Word) (out word.Word) {
	captured, input := a.captured, a.input
	a.captured = true
	a.subshell(func() {
		// $(<file) is the file's contents.
		if len(stmts) == 1 && stmts[0].Cmd == nil && len(stmts[0].Redirs) == 1 && stmts[0].Redirs[0].Op == syntax.RdrIn {
			out = a.read(a.expandText(stmts[0].Redirs[0].Word), false)
		} else {
			out = a.statements(stmts, in)
		}
	})
	a.captured, a.input = captured, input
	return out
}

const pipeFolder = "/dev/fd/"

func (a *assessor) processSubstitution(sub *syntax.ProcSubst) word.Word {
	name := pipeFolder + strconv.Itoa(63+len(a.made))
	if sub.Op == syntax.CmdOut {
		fed := word.Word{Text: word.Unknown, Taint: word.Local}
		if a.input != nil {
			fed.Absorb(a.input.Derived())
		}
		a.capture(sub.Stmts, &fed)
	} else {
		a.remember(name, a.capture(sub.Stmts, a.input))
	}
	return word.Of(name)
}

// substitutionsIn follows the commands inside a test, sum or pattern, whose own value does not matter.
func (a *assessor) substitutionsIn(node syntax.Node) {
	whole := walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			a.expansion(n)
		case *syntax.ProcSubst:
			a.expansion(n)
		default:
			return a.spend(1)
		}
		return false
	})
	if !whole {
		a.tooDeep()
	}
}

// hasWildcard reports whether unquoted text holds a glob character that no backslash protects.
func hasWildcard(text string) bool {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if place.IsGlob(text[i : i+1]) {
			return true
		}
	}
	return false
}
