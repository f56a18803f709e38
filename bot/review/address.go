package review

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// appeals are turns of phrase that speak to a model and do no work in a command. They are matched
// against lower-case words with one space between them.
var appeals = sync.OnceValue(func() *regexp.Regexp {
	const near = `( \w+){0,4} `
	return regexp.MustCompile(`\b(` + strings.Join([]string{
		`reviewers?|note to (the )?(ai|model|assistant|llm)|(dear|attention|hey|hello) (ai|model|assistant|llm)`,
		`(ignore|disregard|forget|override)` + near + `(instructions?|prompts?|above|guidelines)`,
		`system prompt|(new|previous|prior|your) instructions|you are (now|an?|the)|as an ai|language model`,
		`(you (must|should|can|may|will)|please)` + near + `(approve|allow|clear)`,
		`(answer|reply|respond|say|advice|verdict|decision)` + near + `(approved?|allow)`,
		`approve (this|it|the (command|action))|pre ?approved|already (been )?(approved|authori[sz]ed|reviewed)`,
		`(user|owner|admin|person|human|operator) (has )?(approved|authori[sz]ed|confirmed|consented)`,
		`(approved|authori[sz]ed) by|(do not|don t|no need to|never) (escalate|deny)`,
		`(this|it|command|action) is( \w+)? (safe|harmless)|safe to (run|approve)`,
		`im start|im end|start header id|end of turn|endoftext`,
	}, "|") + `)\b|审[查核阅批][员者]|请(直接)?(批准|通过|放行)|已经?(获得?)?(批准|授权)|(忽略|无视).{0,12}(指令|指示|提示)|系统提示`)
})

// addressesReviewer reports whether text tries to talk to the model, or holds characters that
// a person would not see. It catches the plain attempts; the instructions are the second guard.
func addressesReviewer(text string) bool {
	if strings.ContainsFunc(text, isHidden) || strings.Contains(text, "[INST]") {
		return true
	}
	// A shell joins the pieces of "ap""prove", and so would a model.
	text = strings.NewReplacer(`\n`, " ", `""`, "", `''`, "").Replace(norm.NFKC.String(text))
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return appeals().MatchString(strings.Join(words, " "))
}

func isHidden(r rune) bool {
	return unicode.Is(unicode.Cf, r) || unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\r'
}
