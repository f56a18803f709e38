package server

import (
	"context"
	"net/http"

	"sayso/approvals"
	"sayso/bot/api"
)

// Admin serves the owner's calls on the gate. The daemon's other parts add theirs to the mux.
// It acts as nobody, so whatever widens is only proposed.
func Admin(gate *approvals.Gate) *http.ServeMux {
	mux := NewMux()
	var nobody approvals.Person
	Handle(mux, api.Pending, func(ctx context.Context, page approvals.Page) ([]approvals.Request, error) {
		page.Limit = PageSize(page.Limit)
		return gate.Pending(ctx, page)
	})
	Handle(mux, api.Grants, func(ctx context.Context, page approvals.Page) ([]approvals.Grant, error) {
		page.Limit = PageSize(page.Limit)
		return gate.Grants(ctx, page)
	})
	Handle(mux, api.WithdrawGrant, func(ctx context.Context, ref api.Ref) (api.None, error) {
		return api.None{}, gate.WithdrawGrant(ctx, ref.ID, nobody)
	})
	Handle(mux, api.Log, func(ctx context.Context, q api.LogQuery) ([]approvals.Entry, error) {
		q.Limit = PageSize(q.Limit)
		if q.Follow {
			return gate.AwaitLog(ctx, q.LogQuery)
		}
		return gate.Log(ctx, q.LogQuery)
	})
	Handle(mux, api.GetControls, func(ctx context.Context, _ api.None) (approvals.Controls, error) {
		return gate.Controls(ctx)
	})
	Handle(mux, api.SetMode, func(ctx context.Context, to api.ModeChange) (approvals.Decision, error) {
		return gate.SetMode(ctx, to.Agent, to.Mode, nobody)
	})
	Handle(mux, api.Stop, func(ctx context.Context, scope approvals.Scope) (api.Count, error) {
		ended, err := gate.Stop(ctx, scope, nobody)
		return api.Count{Count: ended}, err
	})
	Handle(mux, api.Resume, func(ctx context.Context, scope approvals.Scope) (approvals.Decision, error) {
		return gate.Resume(ctx, scope, nobody)
	})
	Handle(mux, api.Safe, func(ctx context.Context, _ api.None) (api.Count, error) {
		dropped, err := gate.Safe(ctx, nobody)
		return api.Count{Count: dropped}, err
	})
	Handle(mux, api.AwaitChange, func(ctx context.Context, ref api.Ref) (approvals.Decision, error) {
		if err := isChange(ctx, gate, ref.ID); err != nil {
			return approvals.Decision{}, err
		}
		return gate.Wait(ctx, approvals.Caller{}, ref.ID, "", 0)
	})
	Handle(mux, api.WithdrawChange, func(ctx context.Context, ref api.Ref) (approvals.Decision, error) {
		if err := isChange(ctx, gate, ref.ID); err != nil {
			return approvals.Decision{}, err
		}
		return gate.Withdraw(ctx, approvals.Caller{}, ref.ID, approvals.CauseLeft)
	})
	return mux
}

// PageSize is how many items a call lists when it is asked for limit.
func PageSize(limit int) int {
	if limit <= 0 {
		return api.MaxPage
	}
	return min(limit, api.MaxPage)
}

// isChange keeps the right to administer from claiming an agent's yes.
func isChange(ctx context.Context, gate *approvals.Gate, id string) error {
	r, err := gate.Request(ctx, id)
	if err == nil && r.Change == "" {
		return approvals.ErrUnknownRequest
	}
	return err
}
