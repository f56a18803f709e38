package bot

import (
	"context"
	"os"

	"sayso/bot/api"
	"sayso/bot/server"
)

func (d *daemon) wireStatus(context.Context) error {
	server.Handle(d.admin, api.GetStatus, d.status)
	return nil
}

func (d *daemon) status(ctx context.Context, _ api.None) (s api.Status, err error) {
	s = api.Status{Version: Version(), Started: d.started, PID: os.Getpid(), UID: os.Getuid(), Storage: d.store.String()}
	if s.Controls, err = d.gate.Controls(ctx); err != nil {
		return s, err
	}
	if s.Waiting, err = d.gate.PendingCount(ctx); err != nil {
		return s, err
	}
	if trouble := d.configTrouble.Load(); trouble != nil {
		s.Warnings = append(s.Warnings, "the config file was not reloaded: "+*trouble)
	}
	if usesSmart(s.Controls.Modes) && d.gate.Policy().Reviewer == nil {
		s.Warnings = append(s.Warnings, "smart mode has no model, so it asks as manual does; set url and model under [smart] in the config file")
	}
	for _, add := range d.onStatus {
		if err := add(ctx, &s); err != nil {
			return s, err
		}
	}
	return s, nil
}
