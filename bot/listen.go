package bot

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"

	"sayso/approvals"
	"sayso/bot/agents"
	"sayso/bot/api"
	"sayso/bot/config"
	"sayso/bot/server"
)

// wireListen serves agents on other machines. The config file has already refused plain HTTP off loopback.
func (d *daemon) wireListen(context.Context) error {
	d.serveTokenCalls()
	cfg := *d.config.Load()
	d.onStatus = append(d.onStatus, d.machineStatus, func(_ context.Context, s *api.Status) error {
		if atStart(*d.config.Load()) != atStart(cfg) {
			s.Warnings = append(s.Warnings, "storage, listen or metrics_listen has changed in the config file; restart sayso for that to take effect")
		}
		return nil
	})
	if cfg.Listen == "" {
		return nil
	}
	var secure *tls.Config
	if cfg.TLSCert != "" {
		var err error
		if secure, err = d.followCertificate(cfg); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("%w; change `listen` in the config file", err)
	}
	address := "http://" + listener.Addr().String()
	if secure != nil {
		listener, address = tls.NewListener(listener, secure), "https://"+listener.Addr().String()
	}
	mux := http.NewServeMux()
	mux.Handle("/", server.Remote(d.gate))
	server.Health(mux, d.store)
	d.tasks = append(d.tasks, func(ctx context.Context) error { return server.Serve(ctx, listener, mux) })
	d.onStatus = append(d.onStatus, func(_ context.Context, s *api.Status) error {
		s.Listen = address
		return nil
	})
	return nil
}

// startSettings are those that a reload cannot change.
type startSettings struct {
	storage, listen, metrics string
	tls                      bool
}

func atStart(cfg config.Config) startSettings {
	return startSettings{cfg.Storage, cfg.Listen, cfg.MetricsListen, cfg.TLSCert != ""}
}

// followCertificate reads the certificate now and on each reload, so that a renewal needs no restart.
func (d *daemon) followCertificate(cfg config.Config) (*tls.Config, error) {
	var current atomic.Pointer[tls.Certificate]
	load := func(cfg config.Config) error {
		if cfg.TLSCert == "" {
			return nil
		}
		certificate, err := tls.LoadX509KeyPair(cfg.TLSCert, cfg.TLSKey)
		if err != nil {
			return fmt.Errorf("cannot use tls_cert and tls_key, which must name PEM files that belong together: %w", err)
		}
		current.Store(&certificate)
		return nil
	}
	d.onReload = append(d.onReload, func(_ context.Context, cfg config.Config) error { return load(cfg) })
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current.Load(), nil }}, load(cfg)
}

// serveTokenCalls acts as nobody, so a new token is only proposed.
func (d *daemon) serveTokenCalls() {
	// The names that callers on this machine have when they give none.
	local := append(agents.Names(), "cli", "mcp")
	server.Handle(d.admin, api.AddToken, func(ctx context.Context, t api.NewToken) (approvals.Decision, error) {
		if slices.Contains(local, t.Name) {
			return approvals.Decision{}, fmt.Errorf("%w: %q names an agent on this machine; add whose it is, such as ann-%[2]s", approvals.ErrInvalid, t.Name)
		}
		return d.gate.ProposeToken(ctx, t.Name, t.Owner, t.Hash)
	})
	server.Handle(d.admin, api.Tokens, func(ctx context.Context, page approvals.Page) ([]approvals.Token, error) {
		page.Limit = server.PageSize(page.Limit)
		return d.gate.Tokens(ctx, page)
	})
	server.Handle(d.admin, api.RevokeToken, func(ctx context.Context, ref api.Ref) (api.None, error) {
		return api.None{}, d.gate.RevokeToken(ctx, ref.ID, approvals.Person{})
	})
}

func (d *daemon) machineStatus(ctx context.Context, s *api.Status) (err error) {
	s.Machines, err = d.gate.Tokens(ctx, approvals.Page{})
	return err
}
