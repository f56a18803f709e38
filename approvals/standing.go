package approvals

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"sayso/approvals/action"
	"sayso/approvals/mask"
	"sayso/approvals/risk"
)

// Standing is what a client keeps of the gate, so that ordinary work goes on while it is out of reach.
type Standing struct {
	Version string     `json:"version"`
	Rules   risk.Rules `json:"rules,omitempty"`
	// Quorums are the routes that always ask, without their people.
	Quorums  []Route  `json:"quorums,omitempty"`
	Controls Controls `json:"controls"`
	// Agent is the name that a token's actions carry.
	Agent       string `json:"agent,omitempty"`
	Checkpoints bool   `json:"checkpoints,omitempty"`
}

// standing is the policy's part of a Standing. Its version depends on that part alone, so replicas
// whose files differ only in their addresses do not keep making a client's copy out of date.
func (p *Policy) standing() Standing {
	s := Standing{Rules: p.Rules, Checkpoints: p.Checkpoints}
	for _, r := range p.Routes {
		if r.Quorum > 0 {
			s.Quorums = append(s.Quorums, Route{Agent: r.Agent, Workspace: r.Workspace, Command: r.Command, Rule: r.Rule, Quorum: r.Quorum})
		}
	}
	encoded, _ := json.Marshal(s) // a standing always encodes
	sum := sha256.Sum256(encoded)
	s.Version = hex.EncodeToString(sum[:6])
	return s
}

// StandingVersion changes whenever Standing does. It does not read the store: it is as new as the
// last action that the gate decided on.
func (g *Gate) StandingVersion() string {
	var revision uint64
	if cached := g.controls.Load(); cached != nil {
		revision = cached.value.Revision
	}
	return standingVersion(g.policy.Load(), revision)
}

func standingVersion(p *Policy, revision uint64) string {
	return p.kept.Version + "." + strconv.FormatUint(revision, 10)
}

// Standing returns what the caller should keep. A token learns only of its own mode and stops.
func (g *Gate) Standing(ctx context.Context, caller Caller) (Standing, error) {
	controls, err := g.Controls(ctx)
	p := g.policy.Load()
	s := p.kept
	s.Version, s.Controls, s.Agent = standingVersion(p, controls.Revision), controls, caller.Token
	if caller.Token != "" {
		s.Controls = Controls{Modes: Modes{All: controls.Modes.For(caller.Token)}}
		for _, stop := range controls.Stops {
			if stop.Agent == "" || stop.Agent == caller.Token {
				s.Controls.Stops = append(s.Controls.Stops, stop)
			}
		}
	}
	return s, err
}

// Offline decides without the gate. A nil Standing is a client that has never heard from it.
// trouble names why the gate is out of reach and how to fix that. The entry is for Backfill.
func (s *Standing) Offline(sub Submission, seen risk.Assessment, trouble string, now time.Time) (Decision, Entry) {
	a, known := sub.Action, s != nil
	if !known {
		s = &Standing{Controls: Controls{Modes: Modes{All: Strict}}}
	}
	a.Agent = Caller{Token: s.Agent}.Agent(a.Agent)
	before, _ := routeFor(s.Quorums, a, seen)
	seen = s.Rules.Apply(a, seen)
	after, _ := routeFor(s.Quorums, a, seen)
	needsPerson := before.Quorum+after.Quorum > 0 || sub.Prompted || a.Escapes || a.ForPerson()

	d := Decision{Outcome: Allowed}
	switch {
	case seen.Verdict() == risk.Block:
		d = blockedDecision(seen.Findings)
	case s.Controls.Stopped(Scope{a.Agent, a.Session}):
		d = stoppedDecision()
	case needsPerson || len(seen.Findings) > 0 || !s.Controls.Modes.For(a.Agent).passes(seen):
		d = Deny(Undeliverable, "it needs sayso, which is out of reach: "+trouble+".", "Tell the person, and do not work around it.")
	}
	e := actionEntry(a, seen, d)
	e.Offline, d.Rules = now, e.Rules
	return d, e
}

// Backfill logs what a client decided while the gate was out of reach. It takes from each entry only
// what Offline could have written.
func (g *Gate) Backfill(ctx context.Context, caller Caller, list []Entry) error {
	for _, e := range list {
		switch e.Outcome {
		case Allowed, Blocked, Stopped, Undeliverable:
		default:
			return invalid("an action decided offline cannot be %.40q", e.Outcome)
		}
		if e.Offline.IsZero() || len(e.Rules) > maxGrantKeys*4 {
			return invalid(`an action decided offline needs its time in "offline"`)
		}
	}
	list, err := g.markBorrowedNames(ctx, caller, list)
	if err != nil {
		return err
	}
	for _, e := range list {
		name := func(s string) string { s, _ = clip(s, 256); return s }
		kept := Entry{
			Agent: name(caller.Agent(e.Agent)), Session: name(e.Session), Machine: name(e.Machine), Dir: name(e.Dir),
			Tool: name(e.Tool), Family: action.Family(name(string(e.Family))), Outcome: e.Outcome, Offline: e.Offline,
		}
		for _, rule := range e.Rules {
			kept.Rules = append(kept.Rules, name(rule))
		}
		kept.Text, kept.Cut = clip(mask.Text(e.Text), maxEntryText)
		kept.Cut = cmp.Or(kept.Cut, e.Cut)
		if err := g.recordSoon(ctx, kept); err != nil {
			return err
		}
	}
	return g.Flush(ctx)
}
