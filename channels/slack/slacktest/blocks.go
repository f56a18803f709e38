package slacktest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"sayso/channels/card"
	"sayso/channels/chattest"
)

// maxBlocksText is about the least at which Slack has been seen to refuse a message.
const maxBlocksText = 11_000

var (
	controlForm = regexp.MustCompile(`<[^<>]*>`)
	addressForm = regexp.MustCompile(`\w+://\S+|\B[@#]\w+`)
	escaper     = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// node is a block, or an element at any depth.
type node struct {
	Type      string
	Elements  []node
	Text      json.RawMessage // a string in rich text, a text object elsewhere
	Style     json.RawMessage
	User      string `json:"user_id"`
	Group     string `json:"usergroup_id"`
	Format    string
	Fallback  string
	Range     string
	URL       string
	Value     string
	ActionID  string `json:"action_id"`
	BlockID   string `json:"block_id"`
	Label     *textObject
	Element   *node
	MaxLength int `json:"max_length"`
}

type textObject struct{ Type, Text string }

func (t *textObject) check(what string, limit int) error {
	if t == nil || t.Type != "plain_text" || t.Text == "" || utf8.RuneCountInString(t.Text) > limit {
		return fmt.Errorf("%s must be plain text of 1 to %d characters", what, limit)
	}
	return nil
}

// view is a modal with one text box.
type view struct {
	Type                 string
	Title, Submit, Close *textObject
	Metadata             string `json:"private_metadata"`
	Blocks               []node
}

func (v view) check() error {
	if v.Type != "modal" || len(v.Blocks) != 1 || v.Blocks[0].Type != "input" || v.Blocks[0].Element == nil {
		return errors.New("the fake knows only modals with one input")
	}
	if len(v.Metadata) > 3000 || v.Blocks[0].Element.MaxLength > 3000 {
		return errors.New("private_metadata and max_length must be at most 3000")
	}
	err := errors.Join(v.Title.check("title", 24), v.Submit.check("submit", 24), v.Blocks[0].Label.check("label", 2000))
	if v.Close != nil {
		err = errors.Join(err, v.Close.check("close", 24))
	}
	return err
}

// read returns what Slack shows for a message, or its refusal. It knows no block
// that holds mrkdwn, since agent text cannot be kept literal in one.
func (s *Server) read(p post) (chattest.View, *chattest.Response) {
	var shown chattest.View
	if p.UnfurlLinks == nil || *p.UnfurlLinks || p.UnfurlMedia == nil || *p.UnfurlMedia {
		s.Violate("unfurling was left on")
	}
	switch length := utf8.RuneCountInString(p.Text); {
	case length == 0:
		return shown, new(s.reject("no_text", "notifications need the top-level text"))
	case length > 4000:
		return shown, new(s.reject("msg_too_long", "the top-level text has over 4000 characters"))
	}
	shown.Live = controlForm.FindAllString(p.Text, -1)
	if p.Parse != "none" {
		shown.Live = append(shown.Live, addressForm.FindAllString(p.Text, -1)...)
	}
	if err := s.readBlocks(&shown, p.Blocks); err != nil {
		return shown, new(s.reject("invalid_blocks", err.Error()))
	}
	if utf8.RuneCountInString(escaper.Replace(shown.Text)) > maxBlocksText {
		return shown, new(s.reject("msg_blocks_too_long", "the blocks hold too much text"))
	}
	return shown, nil
}

func (s *Server) readBlocks(shown *chattest.View, raw json.RawMessage) error {
	var blocks []node
	if err := json.Unmarshal(raw, &blocks); err != nil {
		return err
	}
	if len(blocks) == 0 || len(blocks) > 50 {
		return errors.New("there must be 1 to 50 blocks")
	}
	var parts []node
	for _, block := range blocks {
		switch {
		case len(block.Elements) == 0:
			return fmt.Errorf("a %q block has no elements", block.Type)
		case block.Type == "rich_text":
			parts = append(parts, block.Elements...)
		case block.Type == "actions":
			row, err := readButtons(block.Elements)
			if err != nil {
				return err
			}
			shown.Buttons = append(shown.Buttons, row)
		default:
			return fmt.Errorf("unsupported block type %q", block.Type)
		}
	}
	lines := make([]string, len(parts))
	for i, part := range parts {
		var err error
		if lines[i], err = s.readPart(shown, part); err != nil {
			return err
		}
	}
	shown.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	return nil
}

func (s *Server) readPart(shown *chattest.View, part node) (string, error) {
	if part.Type != "rich_text_section" && part.Type != "rich_text_preformatted" || len(part.Elements) == 0 {
		return "", fmt.Errorf("rich text element %q is unsupported or empty", part.Type)
	}
	var text strings.Builder
	for _, element := range part.Elements {
		var literal string
		switch id := element.User + element.Group; {
		case element.Type == "text" && json.Unmarshal(element.Text, &literal) == nil && literal != "":
			text.WriteString(literal)
		case element.Type == "date" && element.Format != "":
			text.WriteString(element.Fallback)
		case (element.Type == "user" || element.Type == "usergroup") && id != "":
			shown.Mentions = append(shown.Mentions, id)
			text.WriteString("@" + s.names[id])
		case element.Type == "link", element.Type == "broadcast":
			shown.Live = append(shown.Live, element.URL+element.Range)
		default:
			return "", fmt.Errorf("element %q is unsupported or empty", element.Type)
		}
	}
	if part.Type == "rich_text_preformatted" {
		shown.Code = append(shown.Code, text.String())
	}
	return text.String(), nil
}

func readButtons(elements []node) ([]card.Button, error) {
	if len(elements) > 25 {
		return nil, errors.New("an actions block holds at most 25 elements")
	}
	var row []card.Button
	var actions []string
	for _, element := range elements {
		var label textObject
		var style card.Style
		if element.Type != "button" || json.Unmarshal(element.Text, &label) != nil {
			return nil, errors.New("the fake knows no action but a button")
		}
		if err := label.check("a button's text", 75); err != nil {
			return nil, err
		}
		if element.Style != nil && (json.Unmarshal(element.Style, &style) != nil || style != "primary" && style != "danger") {
			return nil, fmt.Errorf("invalid button style %s", element.Style)
		}
		if len(element.Value) > 2000 || len(element.ActionID) > 255 || slices.Contains(actions, element.ActionID) {
			return nil, errors.New("a button's value or action_id is too long, or its action_id is not unique")
		}
		actions = append(actions, element.ActionID)
		row = append(row, card.Button{Label: label.Text, Style: style, Data: element.Value})
	}
	return row, nil
}
