package channels

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"sayso/approvals"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

// pageSize is how many items of a list go in one message.
const pageSize = 8

// pending offers no answers, since it shows only the start of each action.
func (h *Hub) pending(ctx context.Context, call Call) (Response, error) {
	total, err := h.gate.PendingCount(ctx)
	if err != nil || total == 0 {
		return Response{Message: call.Say("Nothing is waiting.")}, err
	}
	list, err := h.gate.Pending(ctx, approvals.Page{After: call.Args, Limit: pageSize + 1})
	m := card.New(call.Heading("Waiting: {1}. Answer each on its own card.", catalog.Count(total)))
	for _, r := range list[:min(len(list), pageSize)] {
		m.Blocks = append(m.Blocks, call.Line("• {1}, until {2}: {3}", card.Literal(r.Agent), card.Clock(r.Deadline.Local()), preview(r.Text)))
	}
	if len(list) > pageSize {
		m.Buttons = [][]card.Button{{CommandButton(call.Words("More"), "pending "+list[pageSize-1].ID)}}
	}
	return Response{Message: m}, err
}

// grants takes "", "after ID" or "withdraw ID".
func (h *Hub) grants(ctx context.Context, call Call) (Response, error) {
	verb, id := card.SplitCommand(call.Args)
	if verb != "withdraw" {
		m, err := h.grantList(ctx, call.Voice, id)
		return Response{Message: m}, err
	}
	told := call.Say("Withdrawn. sayso asks about it again.")
	if err := h.gate.WithdrawGrant(ctx, id, call.By); errors.Is(err, approvals.ErrUnknownGrant) {
		told = call.Say(objection(err))
	} else if err != nil {
		return Response{}, err
	}
	m, err := h.grantList(ctx, call.Voice, "")
	return Response{Message: told, Redraw: m}, err
}

func (h *Hub) grantList(ctx context.Context, v Voice, after string) (card.Message, error) {
	const perPage = 5
	list, err := h.gate.Grants(ctx, approvals.Page{After: after, Limit: perPage + 1})
	if err != nil || len(list) == 0 {
		return v.Say("There are no grants."), err
	}
	m := card.New(v.Heading("Grants"))
	var withdraw []card.Button
	for i, g := range list[:min(len(list), perPage)] {
		number := strconv.Itoa(i + 1)
		m.Blocks = append(m.Blocks, v.Line("{1}. {2} for {3}, from {4}. Uses: {5}", card.Bold(number),
			card.Bold(v.Words(grantPhrase(g.Kind))), card.Literal(g.Agent), v.person(g.By), catalog.Count(g.Uses)))
		m.Blocks = append(m.Blocks, v.coverage(g.Covers)...)
		withdraw = append(withdraw, CommandButton(v.Words("Withdraw")+" "+number, "grants withdraw "+g.ID))
	}
	last := []card.Button{v.safeButton()}
	if len(list) > perPage {
		last = append(last, CommandButton(v.Words("More"), "grants after "+list[perPage-1].ID))
	}
	m.Buttons = append(slices.Collect(slices.Chunk(withdraw, 3)), last)
	return m, nil
}

func grantPhrase(kind approvals.Answer) catalog.Phrase {
	switch kind {
	case approvals.ThisTask:
		return "This task"
	case approvals.ThisSession:
		return "This session"
	case approvals.Retry:
		return "One retry"
	}
	return "Always"
}

// activity takes a count, or "before ID".
func (h *Hub) activity(ctx context.Context, call Call) (Response, error) {
	const most = 20
	query := approvals.LogQuery{Limit: pageSize}
	word, rest := card.SplitCommand(call.Args)
	if n, err := strconv.Atoi(word); err == nil && n > 0 {
		query.Limit = min(n, most)
	} else if query.Before, err = strconv.ParseUint(rest, 10, 64); word != "" && (word != "before" || err != nil) {
		return Response{Message: call.Say("Use {1} alone, or with how many entries to show, up to 20.", call.Command("log"))}, nil
	}
	entries, err := h.gate.Log(ctx, query)
	if err != nil || len(entries) == 0 {
		return Response{Message: call.Say("The log has no entries here.")}, err
	}
	m := card.New(call.Heading("The log, newest first"))
	for _, e := range entries {
		spans := []card.Span{card.Date(e.Time.Local()), card.Bold(call.Words(outcomePhrase(e.Outcome)))}
		if e.Agent != "" {
			spans = append(spans, card.Literal(e.Agent))
		}
		m.Blocks = append(m.Blocks, card.Line(joined(append(spans, preview(e.Text)), " ")...))
	}
	if oldest := entries[len(entries)-1].ID; len(entries) == query.Limit && oldest > 1 {
		m.Buttons = [][]card.Button{{CommandButton(call.Words("More"), "log before "+strconv.FormatUint(oldest, 10))}}
	}
	return Response{Message: m}, nil
}

func outcomePhrase(o approvals.Outcome) catalog.Phrase {
	switch o {
	case approvals.Allowed:
		return "allowed"
	case approvals.Approved:
		return "approved"
	case approvals.Blocked:
		return "blocked"
	case approvals.Stopped:
		return "stopped"
	case approvals.Refused:
		return "refused"
	case approvals.TimedOut:
		return "timed out"
	case approvals.Withdrawn:
		return "withdrawn"
	case approvals.Undeliverable:
		return "undeliverable"
	}
	return "changed"
}
