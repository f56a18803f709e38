package approvals

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sayso/approvals/kv"
)

const (
	// ChangeToken is the kind of change that adds a token, and EventToken its event in the log.
	ChangeToken = "token"
	EventToken  = "token"

	// TokenPrefix starts every token's secret.
	TokenPrefix  = "sayso_"
	maxTokenName = 64
	// checkInEvery is how often a token in use is written to.
	checkInEvery = time.Minute
)

// Errors about tokens.
var (
	ErrBadToken     = errors.New("the sayso server does not know this token, or has revoked it; get one with `sayso tokens add` there, and run `sayso login` again")
	ErrUnknownToken = errors.New("no such token; `sayso tokens list` shows them")
	ErrTokenExists  = errors.New("a token has this name already; choose another, or revoke that one first")
)

// Token is the right of an agent on another machine to ask. Its secret is stored only as a hash.
type Token struct {
	// Name is the agent's name on cards, grants and in the log. No other caller can use it.
	Name string `json:"id"`
	// Owner answers the requests that no route names. With none, they go to the usual place.
	Owner   ChatID    `json:"owner,omitempty"`
	Hash    string    `json:"hash,omitempty"`
	By      Person    `json:"by,omitzero"`
	Created time.Time `json:"created,omitzero"`
	// Seen is when it was last used, to within a minute, and Machine the name that its user then gave.
	Seen    time.Time `json:"seen,omitzero"`
	Machine string    `json:"machine,omitempty"`
}

const (
	tokens kv.Table[Token] = "tokens"
	// tokenNames maps a secret's hash to its token.
	tokenNames kv.Table[string] = "token-hashes"
)

// NewTokenSecret returns 130 random bits, which need no slow hash.
func NewTokenSecret() string { return TokenPrefix + rand.Text() }

// HashToken is what is stored of a secret.
func HashToken(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// ProposeToken asks the approvers for a new token. With no owner given, it belongs to whoever says yes in a chat.
func (g *Gate) ProposeToken(ctx context.Context, name string, owner ChatID, hash string) (d Decision, err error) {
	t := Token{Name: name, Owner: owner, Hash: hash}
	if err := t.validate(); err != nil {
		return d, err
	}
	payload, err := json.Marshal(t)
	if err != nil {
		return d, err
	}
	answerer := "whoever approves this in a chat"
	if owner != "" {
		answerer = t.owner().String()
	}
	text := fmt.Sprintf("Add the token %s, with which agents on another machine can ask under that name. "+
		"Its owner is %s, who will answer its requests unless a route names them.", name, answerer)
	err = g.update(ctx, func(tx kv.Tx) (err error) {
		if err = t.checkUnused(tx); err == nil {
			d, err = g.ProposeIn(tx, Change{Kind: ChangeToken, Text: text, Payload: payload})
		}
		return err
	})
	return d, err
}

func (t Token) validate() error {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	hash, err := hex.DecodeString(t.Hash)
	switch {
	case t.Name == "" || len(t.Name) > maxTokenName || strings.Trim(t.Name, letters+strings.ToUpper(letters)+"-_.@") != "":
		return invalid("%.70q cannot name a token; use up to %d letters, digits and - _ . @, such as ann-laptop", t.Name, maxTokenName)
	case t.Name == Self || t.Name == (Caller{}).Agent(""):
		return invalid("%q is a name that sayso uses itself; choose another, such as ann-laptop", t.Name)
	case t.Owner != "" && (t.Owner.Service() == "" || strings.ContainsAny(string(t.Owner[:1]), "-CDGS")):
		return invalid(`the owner must be a person's id, such as 1001 on Telegram or "U0123" on Slack`)
	case err != nil || len(hash) != sha256.Size || t.Hash != strings.ToLower(t.Hash):
		return invalid("the hash must be the SHA-256 of the secret, in lower-case hex")
	}
	return nil
}

func (t Token) owner() Person { return Person{Channel: t.Owner.Service(), ID: string(t.Owner)} }

func (t Token) checkUnused(tx kv.Tx) error {
	_, named, nameErr := tokens.Get(tx, t.Name)
	_, hashed, hashErr := tokenNames.Get(tx, t.Hash)
	switch {
	case named:
		return rejection{fmt.Errorf("%s: %w", t.Name, ErrTokenExists)}
	case hashed:
		return rejection{invalid("another token has this secret; make a new one")}
	}
	return errors.Join(nameErr, hashErr)
}

func (g *Gate) applyToken(tx kv.Tx, payload json.RawMessage, by Person) error {
	var t Token
	if err := json.Unmarshal(payload, &t); err != nil {
		return err
	}
	if err := t.checkUnused(tx); err != nil {
		return err
	}
	if t.By, t.Created = by, tx.Now(); t.Owner == "" && !by.atDesk() {
		t.Owner = ChatID(by.ID)
	}
	text := "added the token " + t.Name
	if t.Owner != "" {
		text += ", owned by " + t.owner().String()
	}
	// What an agent on this machine got under the same name is not handed on.
	if err := g.forget(tx, t.Name); err != nil {
		return err
	}
	if err := errors.Join(tokens.Put(tx, t.Name, t), tokenNames.Put(tx, t.Hash, t.Name)); err != nil {
		return err
	}
	return g.Record(tx, Entry{Event: EventToken, Agent: t.Name, Text: text, By: by.String()})
}

// RevokeToken ends a token, with its grants, its waiting requests and each yes that it has not used.
func (g *Gate) RevokeToken(ctx context.Context, name string, by Person) error {
	return g.update(ctx, func(tx kv.Tx) error {
		t, found, err := tokens.Get(tx, name[:min(len(name), maxTokenName+1)])
		if err != nil {
			return err
		} else if !found {
			return rejection{fmt.Errorf("%.70q: %w", name, ErrUnknownToken)}
		}
		if err := errors.Join(tokens.Delete(tx, name), tokenNames.Delete(tx, t.Hash), g.forget(tx, name)); err != nil {
			return err
		}
		return g.Record(tx, Entry{Event: EventToken, Agent: name, Text: "revoked the token " + name, By: by.String()})
	})
}

// forget ends an agent's open requests and grants, as its name changes hands.
func (g *Gate) forget(tx kv.Tx, agent string) error {
	if err := eachOpen(tx, Scope{Agent: agent}, func(r *Request) error { return g.end(tx, r, CauseRevoked) }); err != nil {
		return err
	}
	all, err := grants.Values(tx, kv.Range{})
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].Agent == agent {
			err = keepGrant(tx, all[i], false)
		}
	}
	return err
}

// Tokens lists the tokens by name, without their hashes.
func (g *Gate) Tokens(ctx context.Context, page Page) ([]Token, error) {
	return kv.Read(ctx, g.store, func(tx kv.Tx) ([]Token, error) {
		list, err := tokens.Values(tx, kv.Range{From: page.After + "\x00", Limit: page.Limit})
		for i := range list {
			list[i].Hash = ""
		}
		return list, err
	})
}

// Authenticate returns the caller that a secret stands for, and notes that it has checked in.
func (g *Gate) Authenticate(ctx context.Context, secret, machine string) (Caller, error) {
	hash := HashToken(secret)
	var t Token
	var stale bool
	find := func(tx kv.Tx) error {
		name, found, err := tokenNames.Get(tx, hash)
		if found {
			t, found, err = tokens.Get(tx, name)
		}
		if err == nil && !found {
			return ErrBadToken
		}
		stale = tx.Now().Sub(t.Seen).Abs() >= checkInEvery
		return err
	}
	if err := g.store.View(ctx, find); err != nil {
		return Caller{}, err
	}
	if stale {
		// A check-in that cannot be stored must not stop ordinary work.
		_ = g.store.Update(ctx, func(tx kv.Tx) error {
			if err := find(tx); err != nil {
				return err
			}
			t.Seen = tx.Now()
			t.Machine, _ = clip(machine, maxTokenName)
			return tokens.Put(tx, t.Name, t)
		})
	}
	if t.Name == "" {
		return Caller{}, ErrBadToken
	}
	return Caller{Token: t.Name, Owner: t.owner()}, nil
}

// checkName keeps a caller with no token from acting under a token's name.
func (c Caller) checkName(tx kv.Tx, agent string) error {
	if c.Token != "" || len(agent) > maxTokenName {
		return nil
	}
	taken, err := tx.Get(string(tokens), agent)
	if taken != nil {
		return rejection{invalid("the name %q belongs to an agent token; use another name, or that token", agent)}
	}
	return err
}

// markBorrowedNames is checkName for what has already happened, and so must still be logged.
func (g *Gate) markBorrowedNames(ctx context.Context, caller Caller, list []Entry) ([]Entry, error) {
	list = slices.Clone(list)
	return list, g.store.View(ctx, func(tx kv.Tx) error {
		for i, e := range list {
			if err := caller.checkName(tx, e.Agent); errors.Is(err, ErrInvalid) {
				list[i].Agent += " (no token)"
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}
