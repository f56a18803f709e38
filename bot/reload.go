package bot

import (
	"context"
	"errors"

	"sayso/bot/config"
)

// wireConfig puts the config in force, and again on each reload.
func (d *daemon) wireConfig(ctx context.Context) error {
	d.tasks = append(d.tasks, d.reloadOnSignal)
	return d.configureGate(ctx, *d.config.Load())
}

func (d *daemon) configureGate(ctx context.Context, cfg config.Config) error {
	policy := cfg.Policy()
	policy.Protected = d.Paths.Protected()
	var err error
	if policy.Reviewer, err = Reviewer(cfg, d.Paths); err != nil {
		return err
	}
	return d.gate.Configure(ctx, policy)
}

func (d *daemon) reloadOnSignal(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-d.Reload:
		}
		if err := d.reload(ctx); err != nil {
			d.configTrouble.Store(new(err.Error()))
			d.Log.Error("the config file was not reloaded", "error", err)
			continue
		}
		d.configTrouble.Store(nil)
		d.Log.Info("reloaded the config file")
	}
}

// reload leaves the old config in force if the file is broken.
func (d *daemon) reload(ctx context.Context) error {
	cfg, err := config.Load(d.Paths.ConfigFile())
	if err != nil {
		return err
	}
	if err := d.configureGate(ctx, cfg); err != nil {
		return err
	}
	d.config.Store(&cfg)
	for _, apply := range d.onReload {
		err = errors.Join(err, apply(ctx, cfg))
	}
	return err
}
