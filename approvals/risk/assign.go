package risk

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/word"
)

func (a *assessor) assign(assign *syntax.Assign, export bool) {
	a.setVariable(assign.Name.Value, a.assigned(assign), export)
}

// assigned gives the values that an assignment leaves its variable with.
func (a *assessor) assigned(assign *syntax.Assign) []word.Word {
	name := assign.Name.Value
	values, isSet := a.own(name)
	switch {
	case assign.Array != nil:
		items := []word.Word{}
		if assign.Append && isSet && a.spend(len(values)) {
			items = append(items, values...)
		}
		for _, element := range assign.Array.Elems {
			if element.Index != nil {
				a.substitutionsIn(element.Index)
			}
			if element.Value != nil {
				items = append(items, a.expandWords([]*syntax.Word{element.Value})...)
			}
		}
		values = items
	case assign.Index != nil:
		a.substitutionsIn(assign.Index)
		values = []word.Word{a.expandText(assign.Value).Derived()}
	case !assign.Naked:
		value := a.expandText(assign.Value)
		if old, _ := a.value(name); assign.Append && a.spend(len(old.Text)) {
			value = word.Join([]word.Word{old, value}, "")
		}
		values = []word.Word{value}
	}
	return values
}

// setVariable sets a variable on the action's behalf, and judges what that does to the programs that follow.
func (a *assessor) setVariable(name string, values []word.Word, export bool) {
	old := a.vars[name]
	readOnly := old.readOnly && old.process == a.process
	if readOnly && old.values != nil {
		values = []word.Word{word.Of(word.Unknown)} // it keeps its value, or the shell stops
	}
	export = export || old.exported || name == "PATH" || name == "HOME" || a.vars[exportsAll].values != nil
	a.store(name, variable{values: values, exported: export, readOnly: readOnly, process: a.process})
	if len(values) > 0 {
		a.judgeVariable(name, values[0], export)
	}
}

// setPair sets a variable that a program is given as NAME=VALUE. It reports false for other text.
func (a *assessor) setPair(pair word.Word) bool {
	name, value, ok := strings.Cut(pair.Text, "=")
	if ok = ok && name != "" && !strings.ContainsAny(name, "/ "); ok {
		a.setVariable(name, []word.Word{pair.With(value)}, true)
	}
	return ok
}

// declare follows export, local and their like.
func (a *assessor) declare(decl *syntax.DeclClause) word.Word {
	options, scoped := "", false
	switch decl.Variant.Value {
	case "export":
		options = "x"
	case "readonly":
		options = "r"
	default:
		scoped = true
	}
	// All values are expanded before any is assigned.
	var changes []change
	for _, arg := range decl.Args {
		if arg.Name != nil {
			values := a.assigned(arg)
			// Unlike a plain assignment, it is made once for each word that its braces give.
			if arg.Value != nil && len(values) > 0 && !slices.Equal(a.braces(arg.Value)[0], arg.Value.Parts) {
				values = []word.Word{values[0].Derived()}
			}
			changes = append(changes, change{arg.Name.Value, variable{values: values}})
			continue
		}
		unseen := a.unseen
		if decl.Variant.Value == "export" {
			a.unseen = place.EnvFile
		}
		words := a.expandWords([]*syntax.Word{arg.Value})
		a.unseen = unseen
		for _, w := range words {
			if name, value, ok := strings.Cut(w.Text, "="); ok {
				changes = append(changes, change{name, variable{values: []word.Word{w.With(value)}}})
			} else if strings.HasPrefix(w.Text, "-") && len(options) < maxName {
				options += w.Text
			} else {
				changes = append(changes, change{})
			}
		}
	}
	for _, c := range changes {
		a.declareOne(c.name, c.value.values, options, scoped && !strings.Contains(options, "g"))
	}
	switch {
	case len(changes) == 0 && !strings.ContainsAny(options, "fF"):
		return environment()
	case len(changes) > 0 && strings.Contains(options, "p"):
		value, _ := a.value(changes[0].name)
		return value
	}
	return word.Word{}
}

const maxName = 255

func (a *assessor) declareOne(name string, values []word.Word, options string, local bool) {
	if local && a.locals != nil {
		*a.locals = append(*a.locals, change{name, a.vars[name]})
	}
	if strings.ContainsAny(options, "nilu") {
		values = []word.Word{word.Join(values, "").Derived()} // the shell rewrites or redirects such a value
	}
	a.setVariable(name, values, strings.Contains(options, "x"))
	if v := a.vars[name]; strings.Contains(options, "r") {
		v.readOnly = true
		a.store(name, v)
	}
}

// environment is a listing of all variables.
func environment() word.Word {
	return word.Word{Text: word.Unknown, Taint: word.Secret | word.Exposed | word.Environment, Origin: "the environment"}
}
