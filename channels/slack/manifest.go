package slack

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"net/url"
	"strings"
)

// manifest is a copy of deploy/slack-manifest.json, which is out of embed's reach.
// A test holds the two equal.
//
//go:embed manifest.json
var manifest []byte

// CreateAppLink returns the address of Slack's page for a new app, with sayso's
// manifest filled in.
func CreateAppLink() string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, manifest) // a test parses the link
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20")
}
