package program

import "strings"

// Arg is an operand, or the value of an option.
type Arg struct {
	Text string
	// At is the index of the argument that holds it, or -1 for text from a table.
	At int
}

// Option is one option as it was given. Its Arg is its value.
type Option struct {
	Arg
	Name    string // without dashes
	from    int    // the index of the argument that names it
	long    bool
	valued  bool
	guessed bool // the value is only the operand that follows
}

// Operand is an argument that is not an option.
type Operand struct {
	Arg
	lower string
	loose bool // it follows an option that might take it as a value
}

// Args are a call's arguments, read by its program's grammar.
type Args struct {
	Options  []Option
	Operands []Operand
	dashes   int // how many operands stand before "--"; -1 without one
	style    Style
}

// Parse reads the arguments that follow the program's name.
func (p *Program) Parse(argv []string) Args {
	a := Args{dashes: -1, style: p.Style, Operands: make([]Operand, 0, len(argv))}
	ended, loose := false, false
	for i := 0; i < len(argv); i++ {
		arg := argv[i]
		switch {
		case ended || len(arg) < 2 || arg[0] != '-':
			if loose {
				last := &a.Options[len(a.Options)-1]
				last.Arg, last.guessed = Arg{arg, i}, true
			}
			a.Operands = append(a.Operands, Operand{Arg{arg, i}, strings.ToLower(arg), loose})
			ended, loose = ended || p.Style&Ordered != 0, false
		case arg == "--":
			ended, loose, a.dashes = true, false, len(a.Operands)
		default:
			wantsValue := a.addOptions(p, arg, i)
			last := &a.Options[len(a.Options)-1]
			if wantsValue && i+1 < len(argv) {
				i++
				if len(last.Name) > 1 && i+1 < len(argv) && p.arity(last.Name) == namedValue {
					i++
				}
				last.Arg, last.valued = Arg{argv[i], i}, true
			}
			loose = !last.valued && p.Style&Exact == 0
		}
	}
	return a
}

// addOptions adds the options in one argument, and reports whether the last takes the next argument as its value.
func (a *Args) addOptions(p *Program, arg string, at int) bool {
	if arg[1] == '-' || p.Style&Words != 0 {
		name, value, valued := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		a.Options = append(a.Options, Option{Arg: Arg{value, at}, Name: name, from: at, long: true, valued: valued})
		return !valued && p.arity(name) >= needsValue
	}
	// No program has more one-letter options than this; a longer run is a value of some sort.
	const maxCluster = 64
	for i := 1; i < min(len(arg), maxCluster); i++ {
		o := Option{Arg: Arg{At: at}, Name: arg[i : i+1], from: at}
		arity, rest := p.arity(o.Name), arg[i+1:]
		if arity != noValue && rest != "" || strings.HasPrefix(rest, "=") {
			o.Text, o.valued = strings.TrimPrefix(rest, "="), true
		}
		a.Options = append(a.Options, o)
		if o.valued || arity != noValue {
			return !o.valued && arity == needsValue
		}
	}
	return false
}

type arity uint8

const (
	noValue arity = iota
	attachedValue
	needsValue
	namedValue
)

func (p *Program) arity(name string) arity {
	for values, from := p.Values, 0; name != ""; {
		i := strings.Index(values[from:], name)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(name)
		from = end
		before := strings.TrimSuffix(values[:start], "-")
		if len(before) == start {
			continue
		}
		if before = strings.TrimSuffix(before, "-"); before != "" && !isSpace(before[len(before)-1]) {
			continue
		}
		switch {
		case end == len(values) || isSpace(values[end]):
			return needsValue
		case values[end] == '?':
			return attachedValue
		case values[end] == '+':
			return namedValue
		}
	}
	return noValue
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' }

// Before returns the arguments that stand before the one at this index.
func (a Args) Before(at int) Args {
	for len(a.Options) > 0 && a.Options[len(a.Options)-1].from >= at {
		a.Options = a.Options[:len(a.Options)-1]
	}
	for len(a.Operands) > 0 && a.Operands[len(a.Operands)-1].At >= at {
		a.Operands = a.Operands[:len(a.Operands)-1]
	}
	if a.dashes > len(a.Operands) {
		a.dashes = -1
	}
	return a
}

// Word returns an operand in lower case, or "" if there are too few.
func (a *Args) Word(i int) string {
	if i >= len(a.Operands) {
		return ""
	}
	return a.Operands[i].lower
}

// Value returns the last value of the options, which are written as "-o|--output".
func (a *Args) Value(options string) (Arg, bool) {
	for i := len(a.Options) - 1; i >= 0; i-- {
		if o := &a.Options[i]; (o.valued || o.guessed) && a.named(o, options) {
			return o.Arg, true
		}
	}
	return Arg{}, false
}

// AsksHelp reports whether the call asks for help, and whether it does so before any operand.
// After an operand, the BSD programs of macOS take "--help" for a file name.
func (a *Args) AsksHelp() (asks, first bool) {
	for i, o := range a.Options {
		mightBeValue := i > 0 && a.Options[i-1].from == o.from-1 && !a.Options[i-1].valued && a.style&Exact == 0
		if o.Name == "help" && !mightBeValue || o.Name == "version" && len(a.Options) == 1 && len(a.Operands) == 0 {
			return true, i == 0 && (len(a.Operands) == 0 || a.Operands[0].At > o.from)
		}
	}
	return false, false
}
