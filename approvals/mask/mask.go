// Package mask hides secrets in text that is shown, logged or stored.
//
// The text is often a command that someone must judge, and its author may want to hide what it
// does. So only runs of inert characters are hidden, never a space, quote or operator, and a
// value that could be a program, a path or a target stays in view. Where the two aims collide,
// the approver's view wins: a short password in a variable that the same text goes on to use is
// shown, and so is the part of a password that follows a space or shell syntax.
package mask

import "strings"

// Marker stands where a secret was.
const Marker = "[masked]"

// maxPasses bounds the work on text where hiding one secret uncovers the next.
const maxPasses = 4

// Text returns s with its secrets replaced by Marker. JSON stays valid JSON. Text takes linear
// time, and allocates nothing when s has no sign of a secret.
func Text(s string) string {
	for range maxPasses {
		sc := scanner{text: s}
		sc.scan()
		if sc.copied == 0 {
			break
		}
		s = string(append(sc.out, s[sc.copied:]...))
	}
	return s
}

// scanner makes one pass over a text, a word at a time.
type scanner struct {
	text   string
	out    []byte // the masked form of text[:copied]
	copied int
	judged int // the end of the last value; no other starts inside it, which keeps a=b=c=... linear

	inKey   bool            // between the BEGIN and END lines of a private key
	keyLine bool            // the last word was a full line of that key
	program program         // the latest known program of the current command
	acting  bool            // the current command takes targets, so a plain word may be one
	used    map[string]bool // see isUsed
}

func (sc *scanner) scan() {
	s := sc.text
	isJSON := strings.HasPrefix(s, `{"`) && strings.HasSuffix(s, "}")
	for i := 0; i < len(s); {
		c := s[i]
		switch {
		case sc.inKey && c != '-' && (is(c, word) || is(c, base64)):
			i = sc.keyBody(i)
		case is(c, word):
			i = sc.word(i, span(s, i, word))
		case isJSON && (c == '\\' && at(s, i+1) == 'n' || c == '"' && at(s, i+1) == ','):
			sc.program, sc.acting = unknown, false
			i += 2
		case c == '\\' && (at(s, i+1) == 'n' || at(s, i+1) == 't' || at(s, i+1) == '\n'):
			i += 2
		case c == '\n' || c == ';' || c == '|' || c == '&':
			sc.program, sc.acting = unknown, false
			i++
		default:
			i++
		}
	}
}

// word looks at text[start:end] and what it introduces, and returns where to go on.
func (sc *scanner) word(start, end int) int {
	s := sc.text
	w := s[start:end]
	if len(w) >= 6 || at(s, end) == '.' {
		sc.token(start, end)
	}
	switch {
	case sc.copied > start:
	case w[0] == '-':
		sc.flag(start, end)
	case at(s, end) == ':' && strings.HasPrefix(s[end:], "://"):
		sc.url(end + len("://"))
	default:
		isData := isQuote(at(s, end)) && isQuote(at(s, start-1)) && (at(s, start-2) == ':' || at(s, start-3) == ':')
		if !isData { // as in "op": "delete"
			sc.note(w)
		}
		if kind := kindOf(w); kind != ordinary {
			sc.pair(start, end, kind)
		} else if w == "Bearer" && at(s, end) == ' ' {
			sc.value(end+1, perhaps, false)
		} else if w == "BY" || w == "by" {
			sc.identifiedBy(start, end)
		}
	}
	return max(end, sc.copied)
}

// hide masks text[start:end], unless that would break an escape sequence.
func (sc *scanner) hide(start, end int) {
	if start >= end || start < sc.copied || at(sc.text, start-1) == '\\' {
		return
	}
	sc.out = append(sc.out, sc.text[sc.copied:start]...)
	sc.out = append(sc.out, Marker...)
	sc.copied = end
}

// isUsed reports whether the text mentions a variable other than to set it.
func (sc *scanner) isUsed(name string) bool {
	if sc.used != nil {
		return sc.used[name]
	}
	s := sc.text
	sc.used = map[string]bool{}
	for i := 0; i < len(s); i++ {
		end := span(s, i, identifier)
		if end == i {
			continue
		}
		before, next := at(s, i-1), span(s, closeName(s, end), blank)
		expanded := before == '$' || before == '{' && at(s, i-2) == '$'
		set := at(s, next) == '=' && at(s, next+1) != '='
		if (expanded || !set && before != '/' && before != '-') && kindOf(s[i:end]) != ordinary {
			sc.used[s[i:end]] = true
		}
		i = end
	}
	return sc.used[name]
}
