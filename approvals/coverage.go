package approvals

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"sayso/approvals/action"
	"sayso/approvals/mask"
	"sayso/approvals/risk"
)

// Coverage says what a grant allows, for people to read. Matching uses keyed hashes of the unmasked action.
type Coverage struct {
	// Exactly this command in this folder, aimed as it is, while these scripts are unchanged.
	Command string     `json:"command,omitempty"`
	Dir     string     `json:"cwd,omitempty"`
	Aims    []risk.Aim `json:"aims,omitempty"`
	Scripts []string   `json:"scripts,omitempty"`
	// This family within these scopes.
	Family action.Family `json:"family,omitempty"`
	Scopes []risk.Scope  `json:"scopes,omitempty"`
	// These rules, each inside its boundary.
	Bounds []Bound `json:"bounds,omitempty"`
}

// Bound is trust in one rule inside one boundary. An empty boundary is one exact action.
type Bound struct {
	Rule     string `json:"rule"`
	Boundary string `json:"boundary,omitempty"`
}

// What trust covers besides the rules of findings.
const (
	RuleOrdinary = "ordinary" // actions with no finding
	RulePrompt   = "prompt"   // the agent's own permission prompts
)

// maxGrantKeys keeps what one tap saves small enough to be read.
const maxGrantKeys = 16

func (c Coverage) String() string {
	var parts []string
	if c.Command != "" {
		parts = append(parts, c.Command+" in "+c.Dir)
	}
	for _, aim := range c.Aims {
		parts = append(parts, aim.Kind+" "+aim.Name)
	}
	if len(c.Scripts) > 0 {
		parts = append(parts, "until a change to "+strings.Join(c.Scripts, " or "))
	}
	for _, s := range c.Scopes {
		parts = append(parts, string(c.Family)+": "+s.Kind+" "+s.Name)
	}
	for _, b := range c.Bounds {
		parts = append(parts, b.Rule+": "+cmp.Or(b.Boundary, "this same action"))
	}
	return strings.Join(parts, ", ")
}

// hash is a keyed hash of a list, in which no two lists collide.
func (g *Gate) hash(parts ...string) string {
	mac := hmac.New(sha256.New, g.secret)
	for _, p := range parts {
		mac.Write(binary.AppendUvarint(nil, uint64(len(p))))
		mac.Write([]byte(p))
	}
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

// contentHash identifies what an action says it will do, apart from who asks and where.
func (g *Gate) contentHash(a action.Action) string {
	parts := []string{string(a.Kind), a.Server, a.Command, a.Input, a.Text, strconv.Itoa(len(a.Paths)), strconv.Itoa(len(a.URLs))}
	if a.Kind == action.MCP || a.Kind == action.Other || a.Kind == action.Internal {
		parts = append(parts, a.Tool)
	}
	parts = append(append(parts, a.Paths...), a.URLs...)
	for _, c := range a.Changes {
		parts = append(parts, string(c.Op), c.Path, c.MoveTo, c.Old, c.New, strconv.FormatBool(c.All))
	}
	for _, q := range a.Questions {
		parts = append(parts, q.Text)
		for _, o := range q.Options {
			parts = append(parts, o.Label, o.Detail)
		}
	}
	return g.hash(parts...)
}

// fingerprint identifies the action: what, by which agent, and where.
func (q *inquiry) fingerprint() string {
	if q.fingerprinted == "" {
		a := q.Action
		q.fingerprinted = q.gate.hash(a.Agent, a.Home, a.Dir, q.gate.contentHash(a))
	}
	return q.fingerprinted
}

// Basis lists all that the meaning of an action's text depends on: its scripts, its aims, and what
// its paths resolve to. A glob's matches are left out, since they are meant to vary. A yes holds
// only while the basis stays the same.
func Basis(a action.Action, s risk.Assessment) []string {
	parts := append(aimParts(s), ruleIDs(s.Findings)...)
	for _, script := range s.Scripts {
		parts = append(parts, script.Name, script.Digest)
	}
	if !strings.ContainsAny(a.Command, "*?[") {
		for _, f := range s.Findings {
			parts = append(parts, f.Target)
		}
	}
	return parts
}

func aimParts(s risk.Assessment) []string {
	var parts []string
	for _, aim := range s.Aims {
		parts = append(parts, aim.Kind, aim.Name)
	}
	return parts
}

func (q *inquiry) exactKey() string {
	return q.gate.hash(append(Basis(q.Action, q.assessment), q.fingerprint())...)
}

// grantable is false for what must be asked every time.
func (q *inquiry) grantable() bool {
	return q.route.Quorum == 0 && !q.Action.Escapes && !q.Action.ForPerson()
}

func (q *inquiry) retryKey() string { return q.gate.hash(string(Retry), q.exactKey()) }

// alwaysKeys gives the keys that Always would save, all of which a later action needs, or none.
func (q *inquiry) alwaysKeys() ([]string, *Coverage) {
	s := q.assessment
	if q.Action.Kind == action.Shell {
		if !s.Plain || slices.ContainsFunc(s.Scripts, func(s risk.Script) bool { return s.Unread }) {
			return nil, nil
		}
		covers := &Coverage{Command: mask.Text(q.Action.Command), Dir: q.Action.Dir, Aims: maskAims(s.Aims)}
		for _, script := range maskScripts(s.Scripts) {
			covers.Scripts = append(covers.Scripts, script.Name)
		}
		return []string{q.gate.hash(string(Always), q.exactKey())}, covers
	}
	if len(s.Scopes) == 0 || len(s.Scopes) > maxGrantKeys {
		return nil, nil
	}
	var keys []string
	covers := &Coverage{Family: s.Family}
	for _, scope := range s.Scopes {
		keys = append(keys, q.gate.hash(string(Always), q.Action.Agent, string(s.Family), scope.Kind, scope.Name))
		scope.Name = mask.Text(scope.Name)
		covers.Scopes = append(covers.Scopes, scope)
	}
	return keys, covers
}

// trustKeys gives the keys that task or session trust would save, before they are tied to either.
func (q *inquiry) trustKeys() ([]string, *Coverage) {
	bounds := q.bounds()
	if len(bounds) > maxGrantKeys {
		return nil, nil
	}
	var keys []string
	for i, b := range bounds {
		parts := []string{b.Rule, b.Boundary}
		if b.Boundary == "" {
			parts = append(parts, q.exactKey())
		}
		if b.Rule != RuleOrdinary && b.Rule != RulePrompt {
			parts = append(parts, aimParts(q.assessment)...)
		}
		keys = append(keys, q.gate.hash(parts...))
		bounds[i].Boundary = mask.Text(b.Boundary)
	}
	return keys, &Coverage{Bounds: bounds}
}

// bounds lists why the action is asked about, and where. It stops one past maxGrantKeys.
func (q *inquiry) bounds() []Bound {
	var bounds []Bound
	add := func(rule, boundary string) {
		if b := (Bound{rule, boundary}); len(bounds) <= maxGrantKeys && !slices.Contains(bounds, b) {
			bounds = append(bounds, b)
		}
	}
	for _, f := range q.assessment.Findings {
		add(f.Rule, f.Boundary)
	}
	if q.mode != Strict && !q.Prompted {
		return bounds
	}
	a, rule := q.Action, RuleOrdinary
	if q.Prompted {
		rule = RulePrompt
	}
	if within(a.Dir, a.Workspace) {
		add(rule, a.Workspace)
	} else {
		add(rule, a.Dir)
	}
	for _, e := range q.assessment.Effects {
		if e.Outside != "" {
			add(rule, e.Outside)
		}
	}
	return bounds
}

// tie binds trust keys to a session, and to a task unless that is empty.
func (g *Gate) tie(keys []string, s Scope, task string) []string {
	tied := make([]string, len(keys))
	for i, key := range keys {
		tied[i] = g.hash("trust", s.Agent, s.Session, task, key)
	}
	return tied
}
