package channels

import (
	"slices"
	"strings"
	"sync"

	"sayso/approvals"
	"sayso/approvals/action"
	"sayso/approvals/kv"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

// maxParts is how many messages an action may take before it goes in a file.
const maxParts = 4

// layout is how an action is delivered: on its card, or ahead of it as parts or as a file.
type layout struct {
	parts []card.Message
	file  card.File
}

// drawn is a card with what goes before it.
type drawn struct {
	layout
	card card.Message
}

// layoutCache spares the steps of one card from each reading and splitting a large action.
type layoutCache struct {
	request  string
	subject  approvals.Subject
	sections func() []section
	layout   func() layout
}

func (l *lane) draw(tx kv.Tx, r approvals.Request, cp cardCopy) (drawn, error) {
	view := View{Voice: l.voiceFor(r.Lang), Progress: cp.Progress}
	var err error
	if view.Mentions, err = l.mentions(tx, r, cp.Place); err != nil {
		return drawn{}, err
	}
	if l.layouts.request != r.ID {
		subject, err := approvals.SubjectIn(tx, r.ID)
		if err != nil {
			return drawn{}, err
		}
		sections := sync.OnceValue(func() []section { return view.sections(subject) })
		ahead := sync.OnceValue(func() layout { return l.layOut(drawing{view, r, subject}, sections()) })
		l.layouts = layoutCache{r.ID, subject, sections, ahead}
	}
	d := drawing{view, r, l.layouts.subject}
	if cp.Parts == 0 && (len(cp.Refs) > 0 || l.roomOnCard(d, l.layouts.sections())) {
		// A card that has the whole action keeps it. If need be, the rest is shortened.
		body := blocksOf(l.layouts.sections())
		return drawn{card: l.fitAfter(d.around(body), 1+len(body))}, nil
	}
	ahead := l.layouts.layout()
	where := d.Line("⬆️ The whole of it is above, marked {2}. Parts to read first: {1}.", catalog.Count(len(ahead.parts)), card.Literal(d.mark()))
	if ahead.file.Text != "" {
		where = d.Line("📎 The whole of it is in the file {1} above. Read it first.", card.Literal(ahead.file.Name))
	}
	return drawn{ahead, l.fit(d.summary(where))}, nil
}

// roomOnCard reports whether the whole action fits on the card, with space for what is added later.
func (c *chat) roomOnCard(d drawing, sections []section) bool {
	body := append(blocksOf(sections), card.Code(strings.Repeat("x", approvals.MaxReason+200)))
	for _, confirming := range []bool{false, true} {
		if d.Progress.Confirming = confirming; !c.driver.Fits(d.around(body)) {
			return false
		}
	}
	return true
}

// mark ties a card to its parts or its file, since another request's may come between them.
func (d drawing) mark() string { return d.r.ID[max(0, len(d.r.ID)-6):] }

func (c *chat) layOut(d drawing, sections []section) layout {
	a := d.s.Action
	// The card may have to shorten a long folder, which says what a relative path means.
	if len(a.Dir) > maxQuote {
		sections = append(slices.Clip(sections), section{d.Line("Its folder:"), card.Code(a.Dir)})
	}
	if parts, ok := c.split(d, sections); ok {
		return layout{parts: parts}
	}
	return layout{file: card.File{Name: fileName(a.Kind, d.mark()), Text: flatten(sections)}}
}

// split packs the sections into at most maxParts messages.
func (c *chat) split(d drawing, sections []section) ([]card.Message, bool) {
	heading := func(n, of int) card.Block {
		return d.Line("{4} from {1}, part {2} of {3}", card.Literal(d.r.Agent), catalog.Count(n), catalog.Count(of), card.Literal(d.mark()))
	}
	fits := func(blocks ...[]card.Block) bool {
		return c.driver.Fits(card.New(append([]card.Block{heading(maxParts, maxParts)}, slices.Concat(blocks...)...)...))
	}
	var pages [][]card.Block
	for _, s := range sections {
		if last := len(pages) - 1; last >= 0 && fits(pages[last], s.blocks()) {
			pages[last] = append(pages[last], s.blocks()...)
			continue
		}
		with := func(piece string) []card.Block {
			return section{s.title, card.Block{Kind: s.text.Kind, Text: piece}}.blocks()
		}
		pieces, ok := card.Split(s.text.Text, maxParts-len(pages), func(piece string) bool { return fits(with(piece)) })
		if s.text.Text == "" {
			pieces, ok = []string{""}, len(pages) < maxParts && fits(with(""))
		}
		if !ok {
			return nil, false
		}
		for _, piece := range pieces {
			pages = append(pages, with(piece))
		}
	}
	parts := make([]card.Message, len(pages))
	for i, page := range pages {
		parts[i] = card.Message{Blocks: append([]card.Block{heading(i+1, len(pages))}, page...), Silent: true}
	}
	return parts, true
}

// flatten leaves hidden characters for the driver to show, except the line breaks in a name.
func flatten(sections []section) string {
	var text strings.Builder
	for i, s := range sections {
		if i > 0 {
			text.WriteByte('\n')
		}
		for _, span := range s.title.Spans {
			text.WriteString(strings.ReplaceAll(span.Text, "\n", `\n`))
		}
		if len(s.title.Spans) > 0 && s.text.Text != "" {
			text.WriteByte('\n')
		}
		text.WriteString(s.text.Text)
	}
	return text.String()
}

func fileName(kind action.Kind, mark string) string {
	switch kind {
	case action.Shell:
		return "command-" + mark + ".txt"
	case action.Edit:
		return "change-" + mark + ".diff"
	case action.Plan:
		return "plan-" + mark + ".txt"
	}
	return "action-" + mark + ".txt"
}

// fit shortens others' text in a message until the service takes it. It is never used on the only
// copy of an action that can be approved.
func (c *chat) fit(m card.Message) card.Message { return c.fitAfter(m, 0) }

// fitAfter leaves the first blocks as they are.
func (c *chat) fitAfter(m card.Message, keep int) card.Message {
	original := m.Blocks
	for limit := 2 * maxQuote; limit > 8 && !c.driver.Fits(m); limit /= 2 {
		m.Blocks = slices.Clone(original)
		for i := keep; i < len(m.Blocks); i++ {
			m.Blocks[i] = shortened(m.Blocks[i], limit)
		}
	}
	// The last line says how things stand, so it is the lines before it that give way.
	for over := 2; len(m.Blocks) > keep+2 && !c.driver.Fits(m); over = 3 {
		last := len(m.Blocks) - 1
		m.Blocks = slices.Replace(m.Blocks, max(keep, len(m.Blocks)-over), last, card.Line(card.Text("…")))
	}
	return m
}

func shortened(b card.Block, limit int) card.Block {
	b.Text, b.Spans = card.Shorten(b.Text, limit), slices.Clone(b.Spans)
	for i, span := range b.Spans {
		if span.Kind == card.LiteralSpan || span.Kind == card.PersonSpan {
			b.Spans[i].Text = card.Shorten(span.Text, limit)
		}
	}
	return b
}
