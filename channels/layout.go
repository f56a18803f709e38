package channels

import (
	"slices"
	"strings"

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
	request string
	subject approvals.Subject
	layout  layout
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
		l.layouts = layoutCache{r.ID, subject, l.layOut(view.Voice, subject)}
	}
	d := drawing{view, r, l.layouts.subject}
	switch {
	case len(cp.Refs) == 0 && cp.Parts == 0 && l.roomOnCard(d):
		return drawn{card: Render(r, d.s, view)}, nil
	case len(cp.Refs) > 0 && cp.Parts == 0:
		return drawn{card: l.redrawWhole(d)}, nil
	case l.layouts.layout.file.Text != "":
		where := d.Line("📎 The whole of it is in the file {1} above. Read it first.", card.Literal(l.layouts.layout.file.Name))
		return drawn{l.layouts.layout, l.fit(d.summary(where))}, nil
	}
	where := d.Line("⬆️ The whole of it is just above, in parts: {1}. Read them first.", catalog.Count(len(l.layouts.layout.parts)))
	return drawn{l.layouts.layout, l.fit(d.summary(where))}, nil
}

// roomOnCard reports whether the whole action fits on the card, with space for what is added later.
func (c *chat) roomOnCard(d drawing) bool {
	reserve := card.Code(strings.Repeat("x", approvals.MaxReason+200))
	for _, confirming := range []bool{false, true} {
		d.Progress.Confirming = confirming
		m := Render(d.r, d.s, d.View)
		if m.Blocks = append(m.Blocks, reserve); !c.driver.Fits(m) {
			return false
		}
	}
	return true
}

// redrawWhole keeps all of the action on a card that had it. If need be, the rest is shortened.
func (c *chat) redrawWhole(d drawing) card.Message {
	m := Render(d.r, d.s, d.View)
	if c.driver.Fits(m) {
		return m
	}
	whole := 1
	for _, s := range d.sections(d.s) {
		whole += len(s.blocks())
	}
	return c.fitAfter(m, whole)
}

func (c *chat) layOut(v Voice, s approvals.Subject) layout {
	sections := v.sections(s)
	if a := s.Action; a.Dir != "" && len(a.Dir) > maxQuote {
		sections = append(sections, section{v.Line("Its folder:"), card.Code(a.Dir)})
	}
	if parts, ok := c.split(v, s.Action.Agent, sections); ok {
		return layout{parts: parts}
	}
	return layout{file: card.File{Name: fileName(s.Action.Kind), Text: flatten(sections)}}
}

// split packs the sections into at most maxParts messages.
func (c *chat) split(v Voice, agent string, sections []section) ([]card.Message, bool) {
	heading := func(n, of int) card.Block {
		return v.Line("From {1}, part {2} of {3}", card.Literal(agent), catalog.Count(n), catalog.Count(of))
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

func fileName(kind action.Kind) string {
	switch kind {
	case action.Shell:
		return "command.txt"
	case action.Edit:
		return "change.diff"
	case action.Plan:
		return "plan.txt"
	}
	return "action.txt"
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
