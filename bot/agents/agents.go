// Package agents translates between the hooks of coding agents and the gate. It decides nothing.
//
// The hook starts before every tool call, so this package imports nothing that is slow to start.
package agents

import (
	"fmt"
	"strings"
	"time"
)

// The agents, by the name of their CLI.
const (
	Claude   = "claude"
	Codex    = "codex"
	Gemini   = "gemini"
	OpenCode = "opencode"
	Pi       = "pi"
)

// HookTimeout is how long agents are told to wait for the hook. It outlasts every request, so that
// it need never change: a change makes Codex distrust the hook.
const HookTimeout = 25 * time.Hour

// Names lists the agents.
func Names() []string { return []string{Claude, Codex, Gemini, OpenCode, Pi} }

// UnknownAgent is the error for a name that is not in Names.
func UnknownAgent(name string) error {
	return fmt.Errorf("unknown agent %q; use one of %s", name, strings.Join(Names(), ", "))
}
