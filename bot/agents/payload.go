package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sayso/approvals/action"
)

// moment is an agent's hook event, in terms that are the same for all.
type moment int

const (
	unknown moment = iota
	ignored
	beforeTool
	ownPrompt // the agent is about to ask for permission itself
	afterTool
	toolFailed
	prompted
	taskEnded
	sessionStarted
	sessionEnded
)

func momentOf(event string) moment {
	switch event {
	case "PreToolUse", "BeforeTool":
		return beforeTool
	case "PermissionRequest":
		return ownPrompt
	case "PostToolUse", "AfterTool":
		return afterTool
	case "PostToolUseFailure":
		return toolFailed
	case "UserPromptSubmit", "BeforeAgent":
		return prompted
	case "Stop", "StopFailure", "Interrupt", "AfterAgent":
		return taskEnded
	case "SessionStart":
		return sessionStarted
	case "SessionEnd":
		return sessionEnded
	case "Notification", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "PreCompress":
		return ignored
	}
	return unknown
}

// cursor is not a supported agent, but it runs the hooks in Claude Code's settings.
const cursor = "cursor"

// payload is what an agent sends to its hook. The five agree on most keys.
type payload struct {
	fields
	moment moment
	// base says who asks and where.
	base  action.Action
	input fields
}

func parsePayload(h Hook, text []byte) (*payload, error) {
	p := &payload{fields: fields{fault: new(error)}}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the hook got no payload on its standard input")
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &p.values); err != nil {
		return nil, fmt.Errorf("the hook's payload is not a JSON object (%w)", err)
	}
	event := p.text("hook_event_name")
	p.base = action.Action{
		Agent: h.Agent, Session: p.text("session_id"), Task: p.task(), Home: h.Home,
		Workspace: cmp.Or(h.Workspace, p.text("cwd")), Dir: cmp.Or(p.text("cwd"), h.Workspace), Tool: p.text("tool_name"),
	}
	if h.Agent == Claude && p.has("cursor_version") && event != "" {
		event = strings.ToUpper(event[:1]) + event[1:]
		p.base.Agent, p.base.Session, p.base.Task = cursor, p.text("conversation_id"), p.text("generation_id")
	}
	if p.moment = momentOf(event); p.moment == unknown {
		return nil, fmt.Errorf("the payload's hook_event_name is %.40q, which is not an event of %s", event, h.Agent)
	}
	return p, *p.fault
}

// task is empty for a subagent, which works on whatever task its session has.
func (p *payload) task() string {
	if p.has("agent_id") {
		return ""
	}
	return cmp.Or(p.text("prompt_id"), p.text("turn_id"))
}

// action translates the payload's tool call.
func (p *payload) action() (action.Action, error) {
	if p.base.Tool == "" {
		return action.Action{}, errors.New(`the payload has no "tool_name"`)
	}
	c := toolCall{Action: p.base, payload: p}
	c.translate()
	if *p.fault != nil {
		return action.Action{}, fmt.Errorf("in the call of %.80s, %w", p.base.Tool, *p.fault)
	}
	return c.Action, c.Validate()
}
