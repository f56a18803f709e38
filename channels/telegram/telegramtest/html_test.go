package telegramtest

import (
	"slices"
	"strings"
	"testing"
)

func TestTheFakeRefusesWhatTelegramRefuses(t *testing.T) {
	for raw, want := range map[string]string{
		"a<br>b":                         "unsupported start tag",
		"1 < 2":                          "unclosed start tag",
		"<b>a":                           "can't find end tag",
		"<b>a</i>":                       "unmatched end tag",
		"<b> </b>":                       "empty",
		"\xff":                           "UTF-8",
		strings.Repeat("a", 4097):        "message is too long",
		strings.Repeat("&quot;", 6000):   "text is too long",
		strings.Repeat("<b>a</b> ", 101): "ENTITIES_TOO_LONG",
	} {
		if _, err := parseHTML(raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", raw, err, want)
		}
	}
}

func TestTheFakeAltersAndLinksTextAsTelegramDoes(t *testing.T) {
	view, err := parseHTML("a\r\tb\u202e /stop @eve <b>example.com</b> <code>/log @ada</code>")
	if err != nil || view.Text != "a b /stop @eve example.com /log @ada" || !slices.Equal(view.Live, []string{"/stop", "@eve", "example.com"}) {
		t.Errorf("got %+v, %v", view, err)
	}
}
