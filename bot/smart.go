package bot

import (
	"maps"
	"slices"
	"time"

	"sayso/approvals"
	"sayso/bot/config"
	"sayso/bot/paths"
	"sayso/bot/review"
)

// Reviewer returns the model of smart mode, or nil if the config names none.
func Reviewer(cfg config.Config, p paths.Paths) (approvals.Reviewer, error) {
	if cfg.Smart.URL == "" {
		return nil, nil
	}
	key, err := config.Secret(config.SmartAPIKey, p.Config)
	if err != nil {
		return nil, err
	}
	return review.New(review.Options{URL: cfg.Smart.URL, Model: cfg.Smart.Model, Key: key, Timeout: time.Duration(cfg.Smart.Timeout)}), nil
}

func usesSmart(m approvals.Modes) bool {
	return m.All == approvals.Smart || slices.Contains(slices.Collect(maps.Values(m.Agents)), approvals.Smart)
}
