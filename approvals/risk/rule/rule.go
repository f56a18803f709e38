// Package rule is the catalog of risk rules: their stable ids, and one plain sentence for each in every language.
package rule

import "strings"

// ID names a rule, such as "delete.recursive".
type ID string

type sentence struct {
	id   ID
	text string // "{}" stands for the target
}

type language struct {
	unknown   string // stands in for a target that could not be worked out
	sentences []sentence
}

func (l *language) find(id ID) (string, bool) {
	for _, s := range l.sentences {
		if s.id == id {
			return s.text, true
		}
	}
	return "", false
}

// All lists the rules in the order of the manual.
func All() []ID {
	ids := make([]ID, len(english.sentences))
	for i, s := range english.sentences {
		ids[i] = s.id
	}
	return ids
}

// Known reports whether the catalog has the rule.
func (id ID) Known() bool {
	_, ok := english.find(id)
	return ok
}

// Sentence says what the rule found, in Chinese for a lang that starts with "zh" and otherwise in English.
// A rule from outside the catalog, as a newer client may send, is named by its id.
func (id ID) Sentence(lang, target string) string {
	l := &english
	if strings.HasPrefix(lang, "zh") {
		l = &chinese
	}
	if target == "" {
		target = l.unknown
	}
	text, ok := l.find(id)
	if !ok {
		return string(id) + ": " + target
	}
	return strings.Replace(text, "{}", target, 1)
}
