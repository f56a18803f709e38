package telegramtest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"sayso/channels/chattest"
)

var (
	tags = strings.Fields("a b strong i em u ins s strike del code pre blockquote tg-spoiler tg-emoji tg-time")

	tagForm  = regexp.MustCompile(`^<(/?)([a-z-]*)((?:\s+[a-z-]+(?:="[^"<>]*")?)*)\s*>`)
	hrefForm = regexp.MustCompile(`href="([^"]*)"`)
	timeForm = regexp.MustCompile(`^ unix="[1-9][0-9]*"( format="(r|w?[dD]?[tT]?)")?$`)
	// liveForm finds what Telegram makes tappable by itself.
	liveForm = regexp.MustCompile(`\B[/@#]\w+|\w+://\S+|\b[\w-]+\.(?:com|org|net|io|me|sh|py|md)\b`)

	unescaper = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "&quot;", `"`)
)

type element struct {
	tag   string
	start int // in the text
}

// page is a message as it is being parsed.
type page struct {
	view     chattest.View
	text     strings.Builder
	loose    strings.Builder // the text outside code and links
	open     []element
	entities int
}

// parseHTML returns what Telegram shows for a message, or its refusal.
func parseHTML(raw string) (chattest.View, error) {
	var p page
	switch {
	case !utf8.ValidString(raw):
		return p.view, errors.New("strings must be encoded in UTF-8")
	case len(raw) > 32768:
		return p.view, errors.New("text is too long")
	}
	if err := p.parse(strings.Map(clean, raw)); err != nil {
		return p.view, fmt.Errorf("can't parse entities: %w", err)
	}
	p.view.Text = strings.TrimSpace(p.text.String())
	p.view.Live = append(p.view.Live, liveForm.FindAllString(p.loose.String(), -1)...)
	switch {
	case p.view.Text == "":
		return p.view, errors.New("message text is empty")
	case utf8.RuneCountInString(p.view.Text) > 4096:
		return p.view, errors.New("message is too long")
	case p.entities > 100:
		return p.view, errors.New("ENTITIES_TOO_LONG")
	}
	return p.view, nil
}

// clean changes a character as Telegram does, without telling anyone.
func clean(r rune) rune {
	switch {
	case r == '\r', 0x2028 <= r && r <= 0x202E, r == 0x030A, r == 0x0333, r == 0x033F:
		return -1
	case r < ' ' && r != '\n':
		return ' '
	}
	return r
}

func (p *page) parse(raw string) error {
	for at := 0; at < len(raw); {
		if raw[at] != '<' {
			text, _, _ := strings.Cut(raw[at:], "<")
			p.write(unescaper.Replace(text))
			at += len(text)
			continue
		}
		tag := tagForm.FindStringSubmatch(raw[at:])
		var err error
		switch {
		case tag == nil:
			err = errors.New("unclosed start tag")
		case tag[1] == "/":
			err = p.end(tag[2])
		default:
			err = p.start(tag[2], tag[3])
		}
		if err != nil {
			return fmt.Errorf("%w at byte offset %d", err, at)
		}
		at += len(tag[0])
	}
	if len(p.open) > 0 {
		return fmt.Errorf("can't find end tag corresponding to start tag %q", p.open[0].tag)
	}
	return nil
}

func (p *page) within(tags ...string) bool {
	return slices.ContainsFunc(p.open, func(e element) bool { return slices.Contains(tags, e.tag) })
}

func (p *page) write(text string) {
	p.text.WriteString(text)
	if p.within("pre", "code", "a") {
		text = " "
	}
	p.loose.WriteString(text)
}

func (p *page) start(tag, attributes string) error {
	namesLanguage := tag == "code" && p.within("pre")
	switch {
	case !slices.Contains(tags, tag):
		return fmt.Errorf("unsupported start tag %q", tag)
	case p.within("pre", "code") && !namesLanguage:
		return fmt.Errorf("tag %q inside code", tag)
	case tag == "tg-time" && !timeForm.MatchString(attributes):
		return errors.New("invalid date format")
	}
	if href := hrefForm.FindStringSubmatch(attributes); tag == "a" && href != nil {
		if id, ok := strings.CutPrefix(href[1], "tg://user?id="); ok {
			p.view.Mentions = append(p.view.Mentions, id)
		} else {
			p.view.Live = append(p.view.Live, href[1])
		}
	}
	if !namesLanguage {
		p.entities++
	}
	p.open = append(p.open, element{tag, p.text.Len()})
	return nil
}

func (p *page) end(tag string) error {
	last := len(p.open) - 1
	if last < 0 || p.open[last].tag != tag {
		return fmt.Errorf("unmatched end tag %q", tag)
	}
	if tag == "pre" {
		p.view.Code = append(p.view.Code, p.text.String()[p.open[last].start:])
	}
	p.open = p.open[:last]
	return nil
}
