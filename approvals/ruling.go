package approvals

import (
	"fmt"
	"slices"

	"sayso/approvals/kv"
	"sayso/approvals/risk"
)

// ruling is a line of the decision table that fits. Finding it changes nothing.
type ruling struct {
	Decision
	// ordinary marks a pass with no finding, whose log entry may follow the reply.
	ordinary bool
	// wantsReview marks a request that the reviewer should see first.
	wantsReview bool
	// repeat marks the state of the request that the same key made earlier.
	repeat    bool
	keyReused bool
	grants    []Grant
	// approval is the yes that this same tool call was given a moment ago.
	approval *Request
}

// rule is the decision table: the first line that fits decides.
func (q *inquiry) rule(tx kv.Tx) (ruling, error) {
	controls, err := q.load(tx)
	if err != nil {
		return ruling{}, err
	}
	if ru, found, err := q.earlier(tx); found || err != nil {
		return ru, err
	}
	switch {
	case q.assessment.Verdict() == risk.Block:
		return ruling{Decision: blockedDecision(q.assessment.Findings)}, nil
	case controls.Stopped(q.scope()):
		return ruling{Decision: stoppedDecision()}, nil
	case q.caller.Run != nil:
		return q.caller.Run.rule(q), nil
	}
	if d, found, err := q.heldRefusal(tx); found || err != nil {
		return ruling{Decision: d}, err
	}
	if q.Prompted {
		if r, err := q.justApproved(tx); r != nil || err != nil {
			return ruling{Decision: Decision{Outcome: Allowed, Via: ViaPerson}, approval: r}, err
		}
	}
	switch {
	case q.rival != nil:
		cause := fmt.Sprintf("its parts need the approvers of two routes, %s and %s.", q.route.label(), q.rival.label())
		return ruling{Decision: Deny(Refused, cause, "Run each command on its own.")}, nil
	case q.route.Quorum > 0 || q.Action.Escapes:
		return ruling{Decision: Decision{Outcome: Waiting}}, nil
	}
	// An action that needs no grant uses none, so a check costs the same however many there are.
	if !q.Prompted && !q.Action.ForPerson() && q.mode.passes(q.assessment) {
		return ruling{Decision: Decision{Outcome: Allowed}, ordinary: len(q.assessment.Findings) == 0}, nil
	}
	if ru, found, err := q.permission(tx); found || err != nil {
		return ru, err
	}
	return q.lastResort(), nil
}

func (q *inquiry) scope() Scope { return Scope{q.Action.Agent, q.Action.Session} }

func (q *inquiry) load(tx kv.Tx) (Controls, error) {
	controls, err := q.gate.controlsIn(tx)
	if err == nil {
		err = q.caller.checkName(tx, q.Action.Agent)
	}
	if err != nil {
		return controls, err
	}
	q.session, err = loadSession(tx, q.scope())
	q.now, q.mode, q.task = tx.Now(), controls.Modes.For(q.Action.Agent), q.session.resolve(q.Action.Task)
	return controls, err
}

// earlier finds the request that the submission's key has already made.
func (q *inquiry) earlier(tx kv.Tx) (ru ruling, found bool, err error) {
	if q.Key == "" {
		return ru, false, nil
	}
	r, found, err := requestVia(tx, idempotencyKeys, q.keyRow())
	if !found {
		return ru, false, err
	}
	if r.Books.Fingerprint != q.fingerprint() {
		return ruling{keyReused: true}, true, nil
	}
	if r.Outcome == Approved {
		r.Outcome = Waiting // only Wait hands out a yes
	}
	return ruling{Decision: r.decision(q.now), repeat: true}, true, nil
}

func requestVia(tx kv.Tx, index kv.Table[string], key string) (Request, bool, error) {
	id, found, err := index.Get(tx, key)
	if !found {
		return Request{}, false, err
	}
	return requests.Get(tx, id)
}

// permission finds a person's earlier word that covers the action.
func (q *inquiry) permission(tx kv.Tx) (ru ruling, found bool, err error) {
	if !q.grantable() {
		return ru, false, nil
	}
	grants, err := q.coveringGrants(tx)
	return ruling{Decision: Decision{Outcome: Allowed, Via: ViaGrant}, grants: grants}, len(grants) > 0, err
}

// lastResort rules on an action that no person has allowed and the mode does not pass.
func (q *inquiry) lastResort() ruling {
	if q.mode == Smart && q.policy.Reviewer != nil && !q.Prompted && Reviewable(q.assessment) {
		switch {
		case q.opinion == nil:
			ru := q.askOrRefuse()
			ru.wantsReview = true
			return ru
		case q.opinion.Advice == AdviseApprove:
			return ruling{Decision: Decision{Outcome: Allowed, Via: ViaReviewer}}
		case q.opinion.Advice == AdviseDeny:
			return ruling{Decision: Decision{Outcome: Refused, Via: ViaReviewer}}
		}
	}
	return q.askOrRefuse()
}

func (q *inquiry) askOrRefuse() ruling {
	if topic := topicOf(q.Action, q.assessment.Family); slices.Contains(q.policy.NeverAsk, topic) {
		cause := fmt.Sprintf("the owner has switched off asking about %q (never_ask in sayso's config), so it was refused unseen.", topic)
		return ruling{Decision: Deny(Refused, cause, stopAndWait)}
	}
	return ruling{Decision: Decision{Outcome: Waiting}}
}
