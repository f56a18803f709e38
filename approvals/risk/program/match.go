package program

import (
	"iter"
	"strings"
)

// Meet reports whether the arguments meet one of the conditions.
func (a *Args) Meet(conditions string) bool {
	for conditions != "" {
		var condition string
		condition, conditions = cutAt(conditions, ';')
		if _, ok := a.match(condition, 0, true); ok {
			return true
		}
	}
	return false
}

func cutAt(s string, separator byte) (before, after string) {
	if i := strings.IndexByte(s, separator); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

func nextTerm(s string) (term, rest string) {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	end := 0
	for end < len(s) && !isSpace(s[end]) {
		end++
	}
	return s[:end], s[end:]
}

// match tests one condition against the operands from next on, and returns the first operand it left.
func (a *Args) match(condition string, next int, withOptions bool) (int, bool) {
	for {
		var term string
		term, condition = nextTerm(condition)
		switch {
		case term == "" || term == "always":
			return next, true
		case term == "$":
			if next < len(a.Operands) {
				return 0, false
			}
		case term == "...":
			return a.matchAnywhere(condition, next, withOptions)
		case term[0] == '-' && len(term) > 1:
			if withOptions && !a.given(term, true) {
				return 0, false
			}
		case term[0] == '!':
			if withOptions && a.present(term[1:]) {
				return 0, false
			}
		default:
			if next = a.nextOperand(term, next); next < 0 {
				return 0, false
			}
		}
	}
}

// matchAnywhere tries the condition wherever its first term fits. It gives up after a few such places,
// which keeps the work linear.
func (a *Args) matchAnywhere(condition string, next int, withOptions bool) (int, bool) {
	const maxTries = 16
	term, rest := nextTerm(condition)
	for tries := 0; next < len(a.Operands) && tries < maxTries; next++ {
		if OneOf(term, a.Operands[next].lower) {
			if left, ok := a.match(rest, next+1, withOptions); ok {
				return left, true
			}
			tries++
		}
	}
	return 0, false
}

// nextOperand returns the index after the operand that fits the term, or -1.
// It passes over operands that may be the values of options.
func (a *Args) nextOperand(term string, next int) int {
	for ; next < len(a.Operands); next++ {
		if o := &a.Operands[next]; OneOf(term, o.lower) {
			return next + 1
		} else if !o.loose {
			break
		}
	}
	return -1
}

func (a *Args) present(term string) bool {
	if term[0] == '-' {
		return a.given(term, false)
	}
	for i := range a.Operands {
		if OneOf(term, a.Operands[i].lower) {
			return true
		}
	}
	return false
}

// Has reports whether one of the options, written as "-f|--force", is given.
func (a *Args) Has(options string) bool { return a.given(options, true) }

func (a *Args) given(options string, mayAbbreviate bool) bool {
	for options != "" && len(a.Options) > 0 {
		var option string
		option, options = cutAt(options, '|')
		name, pattern := cutAt(strings.TrimLeft(option, "-"), '=')
		for i := range a.Options {
			o := &a.Options[i]
			if !a.sameOption(o, name, mayAbbreviate) {
				continue
			}
			if pattern == "" && !o.switchedOff() || pattern != "" && Wildcard(pattern, strings.ToLower(o.Text)) {
				return true
			}
		}
	}
	return false
}

func (o *Option) switchedOff() bool {
	return o.valued && o.At == o.from && (strings.EqualFold(o.Text, "false") || o.Name == "dry-run" && (o.Text == "none" || o.Text == "0"))
}

func (a *Args) sameOption(o *Option, name string, mayAbbreviate bool) bool {
	given := o.Name
	if given == name {
		return len(name) > 1 || !o.long || a.style&Abbreviated == 0 // git's --h is short for --hard, and is not -h
	}
	if prefix, ok := strings.CutSuffix(name, "*"); ok {
		return strings.HasPrefix(given, prefix)
	}
	return mayAbbreviate && a.style&Abbreviated != 0 && o.long && given != "" && strings.HasPrefix(name, given)
}

func (a *Args) named(o *Option, options string) bool {
	for options != "" {
		var option string
		option, options = cutAt(options, '|')
		if a.sameOption(o, strings.TrimLeft(option, "-"), false) {
			return true
		}
	}
	return false
}

// OneOf reports whether the text fits one of the patterns, which "|" separates.
func OneOf(patterns, text string) bool {
	for patterns != "" {
		var pattern string
		pattern, patterns = cutAt(patterns, '|')
		if pattern == "" || pattern[0] != '*' && (text == "" || pattern[0] != text[0]) {
			continue
		}
		if Wildcard(pattern, text) {
			return true
		}
	}
	return false
}

// Wildcard matches text against a pattern in which * stands for any text.
func Wildcard(pattern, text string) bool { return Match(pattern, text, "*") }

// Match matches text against a pattern in which star stands for any text.
func Match(pattern, text, star string) bool {
	piece, pattern, more := strings.Cut(pattern, star)
	text, ok := strings.CutPrefix(text, piece)
	if !more {
		return ok && text == ""
	}
	for ok {
		if piece, pattern, more = strings.Cut(pattern, star); !more {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return false
}

// Select yields the arguments that the selections pick.
func (a *Args) Select(selections string) iter.Seq[Arg] {
	return func(yield func(Arg) bool) {
		for rest := selections; rest != ""; {
			var selection string
			selection, rest = cutAt(rest, ';')
			picker, condition := splitSelection(selection)
			if next, ok := a.match(condition, 0, true); ok && !a.pick(picker, next, yield) {
				return
			}
		}
	}
}

func splitSelection(selection string) (picker, condition string) {
	picker, condition = nextTerm(selection)
	_, condition = nextTerm(condition) // "if"
	return picker, condition
}

func (a *Args) pick(picker string, next int, yield func(Arg) bool) bool {
	switch {
	case picker[0] == '=':
		return yield(Arg{picker[1:], -1})
	case picker[0] == '-' && picker != "--":
		for i := range a.Options {
			if o := &a.Options[i]; (o.valued || o.guessed) && a.named(o, picker) && !yield(o.Arg) {
				return false
			}
		}
	case strings.HasSuffix(picker, "="):
		for _, o := range a.Operands[next:] {
			if value, ok := strings.CutPrefix(o.Text, picker); ok && !yield(Arg{value, o.At}) {
				return false
			}
		}
	default:
		for _, o := range a.span(picker, next) {
			if !yield(o.Arg) {
				return false
			}
		}
	}
	return true
}

func (a *Args) span(picker string, next int) []Operand {
	left := a.Operands[next:]
	switch {
	case picker == "--" && a.dashes >= 0:
		return a.Operands[a.dashes:]
	case picker == "--" || len(left) == 0:
		return nil
	case picker == "all":
		return left
	case picker == "last":
		return left[len(left)-1:]
	case picker == "most":
		return left[:len(left)-1]
	}
	first := int(picker[0] - '1')
	if first >= len(left) {
		return nil
	}
	if strings.HasSuffix(picker, "..") {
		return left[first:]
	}
	return left[first : first+1]
}

// Wrapped finds the command that the program is told to run: how it runs it, and the index of its first argument.
func (p *Program) Wrapped(a *Args) (verb Verb, at int, ok bool) {
	for _, e := range p.Does {
		for rest := e.On; e.Verb >= Runs && rest != ""; {
			var selection string
			selection, rest = cutAt(rest, ';')
			if at, ok := a.command(splitSelection(selection)); ok {
				return e.Verb, at, true
			}
		}
	}
	return 0, 0, false
}

func (a *Args) command(picker, condition string) (at int, ok bool) {
	next, ok := a.match(condition, 0, false)
	if !ok {
		return 0, false
	}
	at = -1
	a.pick(picker, next, func(arg Arg) bool {
		at = arg.At
		return false
	})
	if at < 0 {
		return 0, false
	}
	// The options that the condition speaks of are the wrapper's own, not those of the command.
	own := a.Before(at)
	_, ok = own.match(condition, 0, true)
	return at, ok
}
