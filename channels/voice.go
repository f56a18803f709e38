package channels

import (
	"cmp"
	"strings"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

// Voice is how the bot speaks in one chat.
type Voice struct {
	catalog.Lang
	// CommandPrefix precedes a command's name. It is empty where commands cannot be typed.
	CommandPrefix string
}

// Command is a command as it is typed here.
func (v Voice) Command(name string) card.Span {
	return card.Text(cmp.Or(v.CommandPrefix, "sayso ") + name)
}

// languages holds, for each chat, that of the latest session that raised a card there.
const languages kv.Table[string] = "chat-languages"

// voiceFor speaks a session's language, unless the config file fixes one.
func (c *chat) voiceFor(lang string) Voice {
	return Voice{catalog.Lang(cmp.Or(lang, c.gate.Policy().Language)), c.CommandPrefix}
}

// voiceIn is for what belongs to no session.
func (c *chat) voiceIn(tx kv.Tx) (Voice, error) {
	latest, _, err := languages.Get(tx, c.Name)
	return c.voiceFor(cmp.Or(c.gate.Policy().Language, latest)), err
}

func (c *chat) rememberLanguage(tx kv.Tx, r approvals.Request) error {
	if r.Lang == "" {
		return nil
	}
	return languages.Put(tx, c.Name, r.Lang)
}

// fact is a name or a path, with the words that say what it is.
type fact struct {
	phrase catalog.Phrase
	value  string
}

// facts puts those that have a value on one line.
func (v Voice) facts(list ...fact) card.Block {
	var spans []card.Span
	for _, f := range list {
		if f.value == "" {
			continue
		}
		if len(spans) > 0 {
			spans = append(spans, card.Text(" · "))
		}
		spans = append(spans, v.Spans(f.phrase, card.Literal(f.value))...)
	}
	return card.Line(spans...)
}

func joined(spans []card.Span, separator string) []card.Span {
	var all []card.Span
	for i, span := range spans {
		if i > 0 {
			all = append(all, card.Text(separator))
		}
		all = append(all, span)
	}
	return all
}

// prefixed puts an icon or a bullet before a line.
func prefixed(mark string, line card.Block) card.Block {
	return card.Line(append([]card.Span{card.Text(mark + " ")}, line.Spans...)...)
}

// preview is the start of an action, for a message that has no button to approve it.
func preview(text string) card.Span {
	return card.Literal(card.Shorten(strings.TrimSpace(text), 120))
}

func (v Voice) person(p approvals.Person) card.Span {
	switch p.Channel {
	case approvals.Terminal:
		return card.Text(v.Words("the person at sayso's terminal"))
	case approvals.Web:
		return card.Text(v.Words("the person on the review page"))
	}
	return card.Mention(p.ID, card.Shorten(p.Name, 64))
}
