package risk

import (
	"iter"
	"path"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// secretWords are what one looks for when hunting credentials.
const secretWords = "*password*|*passwd*|*secret*|*token*|*api*key*|*access*key*|*private*key*|*akia*|*credential*|*begin*key*|*begin*rsa*|*ghp_*"

func (a *assessor) grep(c *call) {
	patterns, files := c.pick("-e|--regexp"), c.pick("all")
	if len(patterns) == 0 && len(files) > 0 && !c.Has("-f|--file|--files") {
		patterns, files = files[:1], files[1:]
	}
	pattern := strings.ToLower(word.Join(patterns, "|").Text)
	hunts := len(pattern) <= maxTarget && program.OneOf(secretWords, pattern) || len(patterns) > 0 && strings.Trim(pattern, ".^$*=") == ""
	tree := c.Has("-r|-R|--recursive|--dereference-recursive") || !strings.Contains(c.name, "grep")
	if tree && len(files) == 0 && c.in == nil {
		files = []word.Word{word.Of(".")}
	}
	// Counts and names give no secret away.
	quiet := c.Has("-q|-c|-l|-L|--quiet|--count|--files|--files-with*")
	for _, file := range files {
		p := a.locate(file)
		switch {
		case hunts && (tree || file.Is(word.Found)) && path.IsAbs(p) && a.secretsIn(place.Whole(p)) != place.None && !a.isOwn(p):
			a.raiseAt(rule.SecretSearch, p, p)
		case quiet, file.Is(word.Found) && a.isOwn(p) && strings.Trim(pattern, ".^$*=") != "":
			// Searching the project's files is the same whether grep or find walks them.
			a.guardGate(file)
		default:
			c.prints(a.read(file, false))
		}
	}
	switch {
	case quiet:
		c.out = word.Of(word.Unknown)
	case c.out.Is(word.Environment) && !c.Has("-v|--invert-match") && !hunts && !program.OneOf("*key*|*pass*|*aws*|*auth*|*openai*|*anthropic*", pattern):
		c.out.Taint &^= word.Exposed
	}
}

func (a *assessor) awk(c *call) {
	code, files := c.pick("-e|--source"), c.pick("all")
	scripts := c.pick("-f|--file")
	if len(code) == 0 && len(scripts) == 0 && len(files) > 0 {
		code, files = files[:1], files[1:]
	}
	inPlace := c.Has("-i=inplace")
	for _, file := range files {
		if inPlace {
			a.write(file, word.Of(word.Unknown), false)
		} else if !strings.Contains(file.Text, "=") {
			c.prints(a.read(file, false))
		}
	}
	for _, script := range scripts {
		a.runFile(script, readerFor(program.Awk), nil, c.in)
	}
	if text := word.Join(code, "\n").Text; strings.Contains(text, "system") || strings.Contains(text, "ENVIRON") || strings.ContainsAny(text, "|><") {
		a.Plain = a.Plain && a.trust != typed
		c.prints(a.readProgram(text, readerFor(program.Awk), c.in))
	}
	if c.out.Is(word.Found) {
		c.out = c.out.Derived()
	}
}

func (a *assessor) sed(c *call) {
	code, files := c.pick("-e|--expression"), c.pick("all")
	inPlace := c.Has("-i|-I|--in-place")
	if inPlace && len(files) > 1 && (files[0].Text == "" || program.OneOf(".bak|.orig", files[0].Text)) {
		files = files[1:] // BSD's backup suffix
	}
	if len(code) == 0 && len(files) > 0 && !c.Has("-f|--file") {
		code, files = files[:1], files[1:]
	}
	for _, file := range files {
		if inPlace {
			a.write(file, a.edited(file), false)
		} else {
			c.prints(a.read(file, false))
		}
	}
	for verb, operand := range sedEffects(word.Join(code, "\n").Text) {
		switch verb {
		case 'w', 'W':
			a.write(word.Of(operand), c.out, false)
		case 'r', 'R':
			c.prints(a.read(word.Of(operand), false))
		case 'e':
			a.runShellText(word.Of(operand), nil, &word.Word{})
		}
	}
	if c.out.Is(word.Found) {
		c.out = c.out.Derived()
	}
}

// edited is what a file holds after a small change: no longer known, but from where it was.
func (a *assessor) edited(file word.Word) word.Word { return a.made[a.locate(file)].Derived() }

// sedEffects yields the commands of a sed script that reach beyond its input (w, r and e), each with its operand.
func sedEffects(script string) iter.Seq2[byte, string] {
	return func(yield func(byte, string) bool) {
		for rest := script; rest != ""; {
			verb := rest[0]
			rest = rest[1:]
			switch verb {
			case '/':
				rest = afterDelimiter(rest, '/')
			case 's', 'y', '\\':
				if rest == "" {
					return
				}
				delimiter := rest[0]
				if rest = afterDelimiter(rest[1:], delimiter); verb != '\\' {
					rest = strings.TrimLeft(afterDelimiter(rest, delimiter), "gpiImM0123456789")
				}
			case 'a', 'i', 'c', '#':
				rest = afterDelimiter(rest, '\n')
			case 'b', 't', 'T', ':':
				rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != ';' && r != '\n' })
			case 'w', 'W', 'r', 'R', 'e':
				var operand string
				operand, rest, _ = strings.Cut(rest, "\n")
				if operand = strings.TrimSpace(operand); verb == 'e' && strings.Trim(operand, "gp;}") == "" {
					operand = word.Unknown // it runs the line itself
				}
				if !yield(verb, operand) {
					return
				}
			}
		}
	}
}

func afterDelimiter(text string, delimiter byte) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[i+1:]
		case '\\':
			i++
		}
	}
	return ""
}
