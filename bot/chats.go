package bot

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"sayso/approvals"
	"sayso/bot/api"
	"sayso/bot/api/chatapi"
	"sayso/bot/config"
	"sayso/bot/server"
	"sayso/channels"
	"sayso/channels/card"
	"sayso/channels/slack"
	"sayso/channels/telegram"
	"sayso/channels/terminal"
)

func (d *daemon) wireChats(context.Context) error {
	cfg := *d.config.Load()
	drivers, err := d.chatDrivers(cfg)
	if err != nil {
		return err
	}
	d.hasChat = len(drivers) > 0
	if !d.hasChat && d.Stdin != nil && d.Stdout != nil {
		drivers = append(drivers, terminal.New(terminal.Options{In: d.Stdin, Out: d.Stdout, Scripted: d.Scripted}))
	}
	opts := channels.Options{Store: d.leaderStore, Alive: d.alive, OnFailure: d.metrics.DeliveryFailed, Log: d.Log}
	for _, driver := range drivers {
		opts.Chats = append(opts.Chats, channels.Chat{Driver: driver, Home: homes(cfg)[driver.Traits().Name]})
	}
	d.hub = channels.New(d.gate, opts)
	d.leaderTasks = append(d.leaderTasks, d.hub.Run, d.offerPairing)
	d.onStatus = append(d.onStatus, d.chatStatus)
	d.onFault = append(d.onFault, func(err error) { d.hub.Alert(err.Error()) })
	d.onReload = append(d.onReload, func(_ context.Context, next config.Config) error {
		for name, home := range homes(next) {
			d.hub.SetHome(name, home)
		}
		if next.Telegram.APIURL != cfg.Telegram.APIURL || next.Slack.APIURL != cfg.Slack.APIURL {
			d.Log.Warn("a changed api_url takes effect when sayso is restarted")
		}
		return nil
	})
	d.serveChatCalls()
	return nil
}

// chatDrivers returns one for each chat that has a token.
func (d *daemon) chatDrivers(cfg config.Config) ([]card.Driver, error) {
	tokens := map[string]string{}
	for _, name := range []string{config.TelegramBotToken, config.SlackBotToken, config.SlackAppToken} {
		var err error
		if tokens[name], err = config.Secret(name, filepath.Dir(d.Paths.ConfigFile())); err != nil {
			return nil, err
		}
	}
	var drivers []card.Driver
	if token := tokens[config.TelegramBotToken]; token != "" {
		driver, err := telegram.New(telegram.Options{Token: token, APIURL: cfg.Telegram.APIURL, Log: d.Log})
		if err != nil {
			return nil, err
		}
		drivers = append(drivers, driver)
	}
	if bot, app := tokens[config.SlackBotToken], tokens[config.SlackAppToken]; bot != "" || app != "" {
		driver, err := slack.New(slack.Options{BotToken: bot, AppToken: app, APIURL: cfg.Slack.APIURL, Log: d.Log})
		if err != nil {
			return nil, err
		}
		drivers = append(drivers, driver)
	}
	return drivers, nil
}

func homes(cfg config.Config) map[string]card.Place {
	return map[string]card.Place{
		approvals.Telegram: channels.PlaceOf(cfg.Telegram.Chat, cfg.Telegram.Topic),
		approvals.Slack:    channels.PlaceOf(cfg.Slack.Channel, 0),
	}
}

func (d *daemon) chatStatus(ctx context.Context, status *api.Status) error {
	states, err := d.hub.States(ctx)
	for _, s := range states {
		c := api.Channel{
			Name: s.Name, Connected: s.Connected, Connecting: !s.Connected && s.Problem == "",
			Detail: strings.TrimPrefix(s.Problem, s.Name+": "), Warnings: s.Warnings,
		}
		switch {
		case c.Connecting:
			c.Detail = "still connecting; try again in a moment"
		case s.Connected && s.Account.Name != "":
			c.Detail = strings.TrimSuffix("@"+s.Account.Name+" in "+s.Account.Workspace, " in ")
		}
		if !s.Paired {
			c.Warnings = append(c.Warnings, s.Name+": nobody is an approver yet, so no card goes there; run `sayso pair`")
		}
		status.Channels = append(status.Channels, c)
	}
	cfg := d.config.Load()
	for _, chat := range []struct {
		name, tokens string
		configured   bool
	}{
		{approvals.Telegram, config.TelegramBotToken, cfg.Telegram.Chat != "" || len(cfg.Telegram.Approvers) > 0},
		{approvals.Slack, config.SlackBotToken + " and " + config.SlackAppToken, cfg.Slack.Channel != "" || len(cfg.Slack.Approvers) > 0},
	} {
		if chat.configured && !slices.ContainsFunc(states, func(s channels.State) bool { return s.Name == chat.name }) {
			detail := "the config file names it, but it has no token; set " + chat.tokens + " and restart sayso"
			status.Channels = append(status.Channels, api.Channel{Name: chat.name, Detail: detail})
		}
	}
	return err
}

// offerPairing gives a daemon that has a chat but no approver its first one.
func (d *daemon) offerPairing(ctx context.Context) error {
	if all, err := d.gate.Approvers(ctx); err != nil || len(all) > 0 {
		return err
	}
	invitation, err := d.hub.Invite(ctx, d.ShowInvitation != nil)
	if err == nil && d.ShowInvitation != nil {
		d.ShowInvitation(invitation)
		var person approvals.Person
		if person, err = d.hub.AwaitPairing(ctx, invitation.Code); err == nil {
			d.Log.Info("paired", "approver", person.String())
		}
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, channels.ErrNoChat) {
		if all, _ := d.gate.Approvers(ctx); len(all) == 0 {
			d.Log.Warn("nobody is an approver yet", "cause", err)
		}
	}
	return nil
}

func (d *daemon) serveChatCalls() {
	server.Handle(d.admin, chatapi.Invite, func(ctx context.Context, from chatapi.Inviter) (channels.Invitation, error) {
		invitation, err := d.hub.Invite(ctx, from.Terminal && server.OnTerminal(ctx))
		return invitation, pairingError(err)
	})
	server.Handle(d.admin, chatapi.AwaitPairing, func(ctx context.Context, c chatapi.Code) (approvals.Person, error) {
		person, err := d.hub.AwaitPairing(ctx, c.Code)
		return person, pairingError(err)
	})
	server.Handle(d.admin, chatapi.Approvers, func(ctx context.Context, _ api.None) ([]approvals.Approver, error) {
		return d.gate.Approvers(ctx)
	})
	server.Handle(d.admin, chatapi.RemoveApprover, func(ctx context.Context, p approvals.Person) (api.None, error) {
		return api.None{}, d.gate.RemoveApprover(ctx, p, approvals.Person{})
	})
}

func pairingError(err error) error {
	for _, known := range []error{channels.ErrNoChat, channels.ErrNeedTerminal, channels.ErrCodeExpired, channels.ErrNotConfirmed} {
		if errors.Is(err, known) {
			return &api.Error{Status: http.StatusConflict, Message: err.Error()}
		}
	}
	return err
}
