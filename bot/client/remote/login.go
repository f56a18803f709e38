// Package remote reaches a daemon on another machine. It is apart from package client because TLS
// would slow the start of sayso-hook.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sayso/approvals"
	"sayso/bot/api"
	"sayso/bot/client"
	"sayso/bot/paths"
)

// Login is what a machine keeps of its server.
type Login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// CA holds the PEM certificates to trust in place of the system's.
	CA string `json:"ca,omitempty"`
}

// ErrLoggedOut reports a machine that has no login.
var ErrLoggedOut = errors.New("this machine is not logged in to a sayso server")

// Client returns the client that this machine's agents use: the remote one if it is logged in.
func Client() (*client.Client, error) {
	c, err := client.Local()
	if !errors.Is(err, client.ErrRemote) {
		return c, err
	}
	p, err := paths.Find()
	if err != nil {
		return nil, err
	}
	transport, err := Connect(p)
	if err != nil {
		return nil, err
	}
	return client.Remote(transport, p), nil
}

// Connect returns the way to the server that the machine is logged in to.
func Connect(p paths.Paths) (*Transport, error) {
	login, err := Load(p)
	if err != nil {
		return nil, err
	}
	return NewTransport(login)
}

// Load reads the machine's login.
func Load(p paths.Paths) (l Login, err error) {
	raw, err := os.ReadFile(p.Login())
	switch {
	case errors.Is(err, os.ErrNotExist):
		return l, ErrLoggedOut
	case err == nil && json.Unmarshal(raw, &l) != nil:
		err = fmt.Errorf("%s is damaged; run `sayso login` again, or `sayso logout`", p.Login())
	}
	return l, err
}

// Check asks the server what it holds for the token.
func (l Login) Check(ctx context.Context) (approvals.Standing, error) {
	transport, err := NewTransport(l)
	if err != nil {
		return approvals.Standing{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	standing, err := client.Call(ctx, transport, api.Standing, api.None{})
	if err == nil && standing.Agent == "" {
		err = fmt.Errorf("%s is not a sayso server; check the address", l.URL)
	}
	return standing, err
}

// Save makes this the machine's login, in a file that only its user can read. With the standing
// that Check gave, ordinary work goes on even if the server is away at the first tool call.
func (l Login) Save(p paths.Paths, standing approvals.Standing) error {
	// What was decided offline is for the server that was then out of reach, and no other.
	if old, err := Load(p); err != nil || old.URL != l.URL {
		if err := os.RemoveAll(p.Remote().State); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(p.Config, 0o700), client.Remote(nil, p).Remember(standing)); err != nil {
		return err
	}
	draft, err := os.CreateTemp(p.Config, filepath.Base(p.Login())+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(l), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), p.Login())
}

// Logout forgets the login, and what was heard from its server.
func Logout(p paths.Paths) error {
	if err := os.Remove(p.Login()); errors.Is(err, os.ErrNotExist) {
		return ErrLoggedOut
	} else if err != nil {
		return err
	}
	return os.RemoveAll(p.Remote().State)
}

// ParseURL tidies a server's address as a person types it, and refuses one that would expose the token.
func ParseURL(address string) (string, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", errors.New("write the server's address as https://sayso.example.com:8443, with no token in it")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return "", fmt.Errorf("plain HTTP would let anyone on the way read the token and forge a yes; use https://%s", u.Host)
	}
	return strings.TrimRight(u.String(), "/"), nil
}
