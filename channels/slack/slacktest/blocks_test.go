package slacktest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"sayso/channels/chattest"
)

func richText(text string) string {
	return `{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"` + text + `"}]}]}`
}

func TestTheFakeRefusesWhatSlackRefuses(t *testing.T) {
	button := func(label string) string {
		return `{"type":"button","action_id":"a","text":{"type":"plain_text","text":"` + label + `"}}`
	}
	s := Start(t, chattest.Options{})
	for want, blocks := range map[string]string{
		"empty":               richText(""),
		"msg_blocks_too_long": richText(strings.Repeat("&", 3000)),
		"1 to 50 blocks":      strings.Repeat(richText("a")+",", 50) + richText("a"),
		"1 to 75 characters":  `{"type":"actions","elements":[` + button(strings.Repeat("a", 76)) + `]}`,
		"not unique":          `{"type":"actions","elements":[` + button("a") + "," + button("b") + `]}`,
	} {
		_, refusal := s.read(post{Text: "a", Blocks: json.RawMessage("[" + blocks + "]"), UnfurlLinks: new(false), UnfurlMedia: new(false)})
		if broken := s.Violations(); refusal == nil || len(broken) != 1 || !strings.Contains(broken[0], want) {
			t.Errorf("got %q, want %s", broken, want)
		}
	}
}

func TestTheFakeSeesPingsAndLinksInThePreview(t *testing.T) {
	s := Start(t, chattest.Options{})
	view, _ := s.read(post{Text: "<!channel> https://example.com", Blocks: json.RawMessage("[" + richText("a") + "]")})
	if broken := s.Violations(); !slices.Equal(view.Live, []string{"<!channel>", "https://example.com"}) || len(broken) != 1 {
		t.Errorf("live: %q, violations: %q", view.Live, broken)
	}
}
