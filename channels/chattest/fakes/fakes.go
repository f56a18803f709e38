// Package fakes runs one test against the fake of every chat service.
package fakes

import (
	"testing"
	"testing/synctest"

	"sayso/channels/chattest"
	"sayso/channels/slack/slacktest"
	"sayso/channels/telegram/telegramtest"
)

// Names lists the services.
var Names = []string{"telegram", "slack"}

// Start runs the named service's fake until the test ends.
func Start(t testing.TB, name string, options chattest.Options) chattest.Service {
	t.Helper()
	switch name {
	case "telegram":
		return telegramtest.Start(t, options)
	case "slack":
		return slacktest.Start(t, options)
	}
	t.Fatalf("there is no fake of %q", name)
	return nil
}

// Each runs the test once for each service, as a subtest with a fresh fake. With
// [chattest.Options.Simulated] it runs within testing/synctest.
func Each(t *testing.T, options chattest.Options, test func(*testing.T, chattest.Service)) {
	t.Helper()
	for _, name := range Names {
		run := func(t *testing.T) { test(t, Start(t, name, options)) }
		t.Run(name, func(t *testing.T) {
			if options.Simulated {
				synctest.Test(t, run)
			} else {
				run(t)
			}
		})
	}
}
