package program

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEachNameHasOneEntry(t *testing.T) {
	for p := range all {
		for name := range strings.FieldsSeq(p.Names) {
			if found, _ := Lookup(name); found != p || scan(name) != p || name != strings.ToLower(name) {
				t.Errorf("%q is listed twice, or is not in lower case", name)
			}
		}
	}
}

// A slip in a table would otherwise just never match.
func TestTheTablesAreWellFormed(t *testing.T) {
	picker := regexp.MustCompile(`^([1-9](\.\.)?|all|last|most|--|=.*|\w+=|-[-\w|]+)$`)
	checkCondition := func(p *Program, condition string) {
		for term := range strings.FieldsSeq(condition) {
			term = strings.TrimPrefix(term, "!")
			for alternative := range strings.SplitSeq(term, "|") {
				text := alternative
				if strings.HasPrefix(term, "-") {
					_, text, _ = strings.Cut(alternative, "=")
				}
				if alternative == "" || strings.HasPrefix(alternative, "-") != strings.HasPrefix(term, "-") || text != strings.ToLower(text) {
					t.Errorf("%s: %q mixes options with operands, or could never match in lower case", p.Names, term)
				}
			}
		}
	}
	for p := range all {
		conditions := p.Safe
		for _, risk := range p.Risks {
			conditions += ";" + risk.When
			if !risk.Rule.Known() || slices.Contains(strings.Split(strings.Join(strings.Fields(risk.When), ""), ";"), "") {
				t.Errorf("%s: %+v has an unknown rule or an empty condition", p.Names, risk)
			}
		}
		for _, e := range p.Does {
			for selection := range strings.SplitSeq(e.On, ";") {
				words := strings.Fields(selection)
				if !picker.MatchString(words[0]) || len(words) > 1 && words[1] != "if" {
					t.Errorf("%s: %q is no selection", p.Names, selection)
				}
				_, condition := splitSelection(selection)
				conditions += ";" + condition
			}
		}
		for condition := range strings.SplitSeq(conditions, ";") {
			checkCondition(p, condition)
		}
	}
}

func TestConditions(t *testing.T) {
	p := Program{Values: "-n --name -i?"}
	for _, c := range []struct {
		args, condition string
		want            bool
	}{
		{"-n x DELETE pod", "delete pod $", true},
		{"--other x delete", "delete", true},
		{"get delete", "delete", false},
		{"get delete", "... delete", true},
		{"-afn5", "-f -n=5", true},
		{"-nf", "-f", false},
		{"-i.bak x", "-i=.bak x", true},
		{"-- -f", "-f", false},
		{"--force=false", "--force", false},
		{"--acl public-read", "--acl=public*", true},
		{"push --dry-run", "push !--dry-run; pull", false},
		{"--forc", "--force", false},
	} {
		if args := p.Parse(strings.Fields(c.args)); args.Meet(c.condition) != c.want {
			t.Errorf("%q meeting %q is not %v", c.args, c.condition, c.want)
		}
	}
}

func TestLookupSeesThroughCaseAndVersions(t *testing.T) {
	for given, want := range map[string]string{"RM": "rm", "python3.12": "python", "prisma@5": "prisma", "mkfs.xfs": "mkfs", "git.exe": "git"} {
		if p, name := Lookup(given); p == nil || name != want {
			t.Errorf("%s is %q, want %s", given, name, want)
		}
	}
}
