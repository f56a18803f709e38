package bot

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"sayso/bot/metrics"
	"sayso/bot/server"
)

// wireMonitor serves the metrics and the health checks on the admin socket, and on metrics_listen.
func (d *daemon) wireMonitor(context.Context) error {
	d.metrics = metrics.New(metrics.Sources{
		Waiting: d.gate.PendingCount,
		Leading: func() bool { return d.replica == nil || d.replica.Leading() },
	})
	d.onEntry = append(d.onEntry, d.metrics.Logged)
	d.onFault = append(d.onFault, d.metrics.StoreFailed)
	serveOn := func(mux *http.ServeMux) *http.ServeMux {
		mux.Handle("GET /metrics", d.metrics.Handler())
		server.Health(mux, d.store)
		return mux
	}
	serveOn(d.admin)
	address := d.config.Load().MetricsListen
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; change `metrics_listen` in the config file", err)
	}
	d.tasks = append(d.tasks, func(ctx context.Context) error { return server.Serve(ctx, listener, serveOn(http.NewServeMux())) })
	return nil
}
