package approvals

import (
	"slices"
	"strings"
	"time"

	"sayso/approvals/kv"
	"sayso/approvals/mask"
	"sayso/approvals/risk"
)

const (
	// sessionRefusal is how long a refusal holds when the agent names no task.
	sessionRefusal = 5 * time.Minute
	// maxRefusedEffects bounds what one refusal holds on to, beyond the action itself.
	maxRefusedEffects = 256
)

// setbacks are what was refused or denied in one task.
type setbacks struct {
	Refusals []refusal `json:"refusals,omitempty"`
	// Denials counts the reviewer's denials by rule.
	Denials map[string]int `json:"denials,omitempty"`
	Updated time.Time      `json:"updated"`
}

type refusal struct {
	Fingerprint string        `json:"fingerprint"`
	Effects     []risk.Effect `json:"effects,omitempty"`
	Reason      string        `json:"reason,omitempty"`
	At          time.Time     `json:"at"`
}

// setbackRows is keyed by agent/session/task.
const setbackRows kv.Table[setbacks] = "setbacks"

// refusableEffects are what a refusal of the action is about: its risky effects or, if it has
// none, what it changes.
func refusableEffects(s risk.Assessment) []risk.Effect {
	var effects []risk.Effect
	for _, e := range s.Effects {
		changes := e.Verb != risk.Reads && e.Verb != risk.Runs
		if e.Target != "" && (e.Risky || changes && len(s.Findings) == 0) && len(effects) < maxRefusedEffects {
			effects = append(effects, risk.Effect{Verb: e.Verb, Target: mask.Text(e.Target)})
		}
	}
	return effects
}

// repeats reports whether the action has one of the effects, in whole or in part. Deleting a folder
// and deleting something in it overlap, whichever came first.
func repeats(s risk.Assessment, effects []risk.Effect) bool {
	if len(effects) == 0 {
		return false
	}
	return slices.ContainsFunc(s.Effects, func(e risk.Effect) bool {
		target := mask.Text(e.Target)
		return slices.ContainsFunc(effects, func(held risk.Effect) bool {
			nested := e.Verb == risk.Deletes && strings.HasPrefix(target, "/") &&
				(within(target, held.Target) || within(held.Target, target))
			return e.Verb == held.Verb && (target == held.Target || nested)
		})
	})
}

func editSetbacks(tx kv.Tx, r Request, edit func(*setbacks)) error {
	key := kv.Key(r.Agent, r.Session, r.Task)
	s, _, err := setbackRows.Get(tx, key)
	if err != nil {
		return err
	}
	if r.Task == "" {
		s.Refusals = slices.DeleteFunc(s.Refusals, func(old refusal) bool { return tx.Now().Sub(old.At) >= sessionRefusal })
		if tx.Now().Sub(s.Updated) >= trustIdle {
			s.Denials = nil
		}
	}
	edit(&s)
	s.Updated = tx.Now()
	return setbackRows.Put(tx, key, s)
}

// rememberRefusal makes a refusal hold for the rest of its task, and ends that task's trust.
func rememberRefusal(tx kv.Tx, r Request, effects []risk.Effect) error {
	if r.Change != "" || r.Session == "" && r.Task == "" {
		return nil
	}
	if err := dropTaskTrust(tx, r.Scope(), r.Task); err != nil {
		return err
	}
	return editSetbacks(tx, r, func(s *setbacks) {
		s.Refusals = append(s.Refusals, refusal{r.Books.Fingerprint, effects, r.Reason, tx.Now()})
	})
}

// countDenial returns how often the reviewer has now denied the request's kind of action.
func countDenial(tx kv.Tx, r Request) (most int, err error) {
	err = editSetbacks(tx, r, func(s *setbacks) {
		if s.Denials == nil {
			s.Denials = map[string]int{}
		}
		for _, rule := range r.Rules {
			s.Denials[rule]++
			most = max(most, s.Denials[rule])
		}
	})
	return most, err
}

// heldRefusal finds an earlier refusal of the same action or effect.
func (q *inquiry) heldRefusal(tx kv.Tx) (d Decision, found bool, err error) {
	if q.Action.Session == "" && q.task == "" {
		return d, false, nil
	}
	s, _, err := setbackRows.Get(tx, kv.Key(q.Action.Agent, q.Action.Session, q.task))
	for _, r := range s.Refusals {
		holds := q.task != "" || q.now.Sub(r.At) < sessionRefusal
		if holds && (r.Fingerprint == q.fingerprint() || repeats(q.assessment, r.Effects)) {
			d = refusedDecision(q.Action.Kind, "a person has already refused it, or an action with the same effect, and that refusal holds.", r.Reason)
			d.Via = ViaRefusal
			return d, true, nil
		}
	}
	return d, false, err
}
