package channels

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

// tagMark starts an argument that names a scope by its digest, as a button must.
const tagMark = "#"

func scopeTag(s approvals.Scope) string { return tagMark + digest(kv.Key(s.Agent, s.Session)) }

// parseScope reads "", "all", "AGENT", "AGENT SESSION", or the tag of one of the known scopes.
func parseScope(args string, known []approvals.Scope) (approvals.Scope, bool) {
	words := append(strings.Fields(args), "", "")
	switch {
	case strings.HasPrefix(args, tagMark):
		i := slices.IndexFunc(known, func(s approvals.Scope) bool { return scopeTag(s) == args })
		return append(known, approvals.Scope{})[max(i, 0)], i >= 0
	case strings.EqualFold(args, "all"):
		return approvals.Scope{}, true
	}
	return approvals.Scope{Agent: words[0], Session: words[1]}, len(words) <= 4 && len(args) <= 512
}

func (v Voice) scope(s approvals.Scope) []card.Span {
	switch {
	case s.Session != "":
		return v.Spans("the session {2} of {1}", card.Literal(s.Agent), card.Literal(s.Session))
	case s.Agent != "":
		return v.Spans("the agent {1}", card.Literal(s.Agent))
	}
	return v.Spans("all agents")
}

// about is a line that ends by naming a scope.
func (v Voice) about(p catalog.Phrase, s approvals.Scope, args ...card.Span) card.Block {
	return card.Line(append(v.Spans(p, args...), v.scope(s)...)...)
}

func (v Voice) safeButton() card.Button { return CommandButton(v.Words("Safe"), "safe") }

func (v Voice) resumeButton(s approvals.Scope) card.Button {
	return CommandButton(v.Words("Resume"), "resume "+scopeTag(s))
}

func (h *Hub) stop(ctx context.Context, call Call) (Response, error) {
	scope, ok := parseScope(call.Args, nil)
	if !ok {
		return Response{Message: call.Say("Nothing was stopped. Use {1} alone for all agents, or add an agent, or an agent and its session.", call.Command("stop"))}, nil
	}
	m, err := h.stopScope(ctx, call.Voice, scope, call.By)
	if err != nil || scope.Agent == "" {
		return Response{Message: m, Narrowed: true}, err
	}
	// A mistyped name stops nobody, and the person must not walk away thinking that it did.
	seen, err := h.gate.Log(ctx, approvals.LogQuery{Agent: scope.Agent, Limit: 200})
	acted := func(e approvals.Entry) bool {
		return e.Outcome != approvals.Changed && scope.Covers(approvals.Scope{Agent: e.Agent, Session: e.Session})
	}
	if !slices.ContainsFunc(seen, acted) {
		m.Blocks = append(m.Blocks, call.Heading("⚠️ sayso has seen no recent action under that name. Check it, or use {1} alone.", call.Command("stop")))
	}
	return Response{Message: m, Narrowed: true}, err
}

func (h *Hub) stopScope(ctx context.Context, v Voice, scope approvals.Scope, by approvals.Person) (card.Message, error) {
	ended, err := h.gate.Stop(ctx, scope, by)
	m := card.New(
		v.about("⏹ {1} stopped ", scope, v.person(by)),
		v.Line("Requests ended: {1}. What sayso run was running ends now, and a hooked agent stops at its next tool call.", catalog.Count(ended)))
	m.Buttons = [][]card.Button{{v.resumeButton(scope)}}
	return m, err
}

func (h *Hub) resume(ctx context.Context, call Call) (Response, error) {
	if call.Late {
		return call.TooLate(), nil
	}
	controls, err := h.gate.Controls(ctx)
	if err != nil {
		return Response{}, err
	}
	if scope, ok := parseScope(call.Args, slices.Clone(controls.Stops)); ok {
		if _, err = h.gate.Resume(ctx, scope, call.By); !errors.Is(err, approvals.ErrNotStopped) {
			return Response{Message: card.New(call.about("▶️ Resumed ", scope))}, err
		}
	}
	if len(controls.Stops) == 0 {
		return Response{Message: call.Say("Nothing is stopped.")}, nil
	}
	m := call.Say("That lifts no stop. To lift all of these, use {1} alone.", call.Command("resume"))
	m.Blocks = append(m.Blocks, call.stops(controls)...)
	return Response{Message: m}, nil
}

func (v Voice) stops(controls approvals.Controls) []card.Block {
	var lines []card.Block
	for _, stop := range controls.Stops[:min(len(controls.Stops), pageSize)] {
		lines = append(lines, v.about("⏹ Stopped: ", stop))
	}
	return lines
}

func (h *Hub) safe(ctx context.Context, call Call) (Response, error) {
	dropped, err := h.gate.Safe(ctx, call.By)
	m := call.Say("🛡 Safe. Trust dropped: {1}. Smart and off are back to manual. Always grants stay: see {2}.",
		catalog.Count(dropped), call.Command("grants"))
	return Response{Message: m, Narrowed: true}, err
}

func (h *Hub) mode(ctx context.Context, call Call) (Response, error) {
	before, err := h.gate.Controls(ctx)
	if err != nil || call.Args == "" {
		return Response{Message: call.modes(before)}, err
	}
	name, agent := card.SplitCommand(call.Args)
	var mode approvals.Mode
	if mode.UnmarshalText([]byte(name)) != nil || len(agent) > 256 {
		return Response{Message: call.Say("{1} is not a mode. Use {2} with strict, manual, smart or off, and then an agent if it is not for all.",
			preview(name), call.Command("mode"))}, nil
	}
	if strings.EqualFold(agent, "all") {
		agent = ""
	}
	widens := before.Modes.Widens(agent, mode)
	if widens && call.Late {
		return call.TooLate(), nil
	}
	if _, err := h.gate.SetMode(ctx, agent, mode, call.By); err != nil {
		return Response{}, err
	}
	after, err := h.gate.Controls(ctx)
	line := call.about("The mode is now {1} for ", approvals.Scope{Agent: agent}, card.Bold(string(mode)))
	if mode == approvals.Smart && h.gate.Policy().Reviewer == nil {
		line.Spans = append(line.Spans, call.Spans(". No reviewer is set up, so it asks as manual does.")...)
	}
	return Response{Message: card.New(line), Redraw: call.modes(after), Narrowed: !widens}, err
}

func (v Voice) modes(controls approvals.Controls) card.Message {
	describe := func(scope approvals.Scope) card.Block {
		mode := controls.Modes.For(scope.Agent)
		return card.Line(append(v.scope(scope), card.Text(": "), card.Bold(string(mode)), card.Text(" · "+v.Words(modePhrase(mode))))...)
	}
	m := card.New(v.Heading("Mode"), describe(approvals.Scope{}))
	for _, agent := range slices.Sorted(maps.Keys(controls.Modes.Agents)) {
		m.Blocks = append(m.Blocks, describe(approvals.Scope{Agent: agent}))
	}
	m.Blocks = append(append(m.Blocks, v.stops(controls)...), v.Line("The buttons set it for all agents."))
	var row []card.Button
	for _, mode := range approvals.AllModes() {
		row = append(row, CommandButton(string(mode), "mode "+string(mode)))
	}
	m.Buttons = [][]card.Button{row, {v.safeButton()}}
	return m
}

func modePhrase(mode approvals.Mode) catalog.Phrase {
	switch mode {
	case approvals.Strict:
		return "asks about everything but reading"
	case approvals.Smart:
		return "asks about risky actions that the reviewer does not settle"
	case approvals.Off:
		return "asks about nothing, but still blocks what is catastrophic"
	}
	return "asks about risky actions"
}
