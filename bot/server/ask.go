package server

import (
	"context"
	"net/http"

	"sayso/approvals"
	"sayso/bot/api"
)

// Ask serves the calls of agents, all as the one caller that the socket or token stands for.
func Ask(gate *approvals.Gate, caller approvals.Caller) http.Handler {
	mux := NewMux()
	Handle(mux, api.Submit, func(ctx context.Context, sub approvals.Submission) (api.Submitted, error) {
		d, err := gate.Submit(ctx, caller, sub)
		return api.Submitted{Decision: d, Standing: gate.StandingVersion()}, err
	})
	Handle(mux, api.Wait, (&waits{gate: gate, caller: caller}).wait)
	Handle(mux, api.Withdraw, func(ctx context.Context, w api.Withdrawal) (approvals.Decision, error) {
		return gate.Withdraw(ctx, caller, w.ID, w.Cause)
	})
	Handle(mux, api.Report, func(ctx context.Context, o api.Outcome) (api.None, error) {
		return api.None{}, gate.Report(ctx, caller, o.ID, o.Result)
	})
	Handle(mux, api.Tell, func(ctx context.Context, e approvals.Event) (api.None, error) {
		return api.None{}, gate.Tell(ctx, caller, e)
	})
	Handle(mux, api.AwaitStop, func(ctx context.Context, scope approvals.Scope) (api.None, error) {
		scope.Agent = caller.Agent(scope.Agent)
		return api.None{}, gate.AwaitStop(ctx, scope)
	})
	Handle(mux, api.Standing, func(ctx context.Context, _ api.None) (approvals.Standing, error) {
		return gate.Standing(ctx, caller)
	})
	Handle(mux, api.Backfill, func(ctx context.Context, b api.Backlog) (api.None, error) {
		return api.None{}, gate.Backfill(ctx, caller, b.Entries)
	})
	return withParking(mux)
}
