package telegram

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sayso/channels/card"
)

// standIns are the accounts that Telegram names as the sender for an anonymous
// admin, for a channel, and for its own notices. Everyone shares them.
var standIns = []int64{1087968824, 136817688, 777000}

var commandForm = regexp.MustCompile(`^/([a-z0-9_]+)(?:@([a-z0-9_]+))?$`)

type update struct {
	ID         int64       `json:"update_id"`
	Message    *message    `json:"message"`
	Callback   *callback   `json:"callback_query"`
	Membership *membership `json:"my_chat_member"`
}

type user struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	LastName  string `json:"last_name"`
	Username  string `json:"username"`
}

type chat struct {
	ID   int64  `json:"id"`
	Type string `json:"type"`
}

type message struct {
	ID         int64     `json:"message_id"`
	Date       int64     `json:"date"`
	Chat       chat      `json:"chat"`
	From       user      `json:"from"`
	SenderChat *chat     `json:"sender_chat"`
	Thread     int64     `json:"message_thread_id"`
	InTopic    bool      `json:"is_topic_message"`
	ReplyTo    *message  `json:"reply_to_message"`
	Forwarded  *struct{} `json:"forward_origin"`
	ViaBot     *user     `json:"via_bot"`
	Text       string    `json:"text"`
	MigratedTo int64     `json:"migrate_to_chat_id"`
}

type callback struct {
	ID      string   `json:"id"`
	From    user     `json:"from"`
	Message *message `json:"message"`
	Data    string   `json:"data"`
}

type membership struct {
	Chat chat  `json:"chat"`
	From user  `json:"from"`
	Date int64 `json:"date"`
	Now  struct {
		Status string `json:"status"`
	} `json:"new_chat_member"`
}

func decimal(id int64) string { return strconv.FormatInt(id, 10) }

func (c chat) direct() bool { return c.Type == "private" }

func (u user) person() card.Person {
	return card.Person{
		ID:       decimal(u.ID),
		Name:     cmp.Or(strings.TrimSpace(u.FirstName+" "+u.LastName), u.Username),
		Outsider: u.ID == 0 || u.IsBot || slices.Contains(standIns, u.ID),
	}
}

func (m *message) sender() card.Person {
	person := m.From.person()
	person.Outsider = person.Outsider || m.SenderChat != nil
	return person
}

func (m *message) ref() card.Ref {
	ref := card.Ref{Chat: decimal(m.Chat.ID), ID: decimal(m.ID)}
	if m.InTopic { // a chain of replies has a thread id too, but nothing can be sent to it
		ref.Thread = decimal(m.Thread)
	}
	return ref
}

func (m *message) place() card.Place {
	ref := m.ref()
	return card.Place{Chat: ref.Chat, Thread: ref.Thread}
}

// translate returns an event with no kind for an update that is not for us.
func (p *poller) translate(u update) card.Event {
	var event card.Event
	switch {
	case u.Callback != nil:
		event = tapEvent(u.Callback)
	case u.Message != nil:
		event = p.messageEvent(u.Message)
	case u.Membership != nil:
		event = removalEvent(u.Membership)
	}
	event.ID = p.botID + ":" + decimal(u.ID)
	return event
}

func tapEvent(c *callback) card.Event {
	event := card.Event{Kind: card.Tapped, From: c.From.person(), At: time.Now(), Data: c.Data, Origin: card.Origin{Reply: c.ID}}
	if m := c.Message; m != nil {
		event.Message, event.Place, event.Direct = m.ref(), m.place(), m.Chat.direct()
	}
	return event
}

func removalEvent(m *membership) card.Event {
	if m.Now.Status != "kicked" && m.Now.Status != "left" {
		return card.Event{}
	}
	return card.Event{
		Kind: card.Removed, From: m.From.person(), At: time.Unix(m.Date, 0),
		Place: card.Place{Chat: decimal(m.Chat.ID)}, Direct: m.Chat.direct(),
	}
}

func (p *poller) messageEvent(m *message) card.Event {
	event := card.Event{
		From: m.sender(), Place: m.place(), Direct: m.Chat.direct(), At: time.Unix(m.Date, 0),
		Origin: card.Origin{Reply: decimal(m.ID)},
	}
	if m.MigratedTo != 0 {
		event.Kind, event.MovedTo = card.Migrated, decimal(m.MigratedTo)
		return event
	}
	if m.Text == "" || m.Forwarded != nil || m.ViaBot != nil { // not the sender's own words
		return card.Event{}
	}
	command, args := p.command(m.Text)
	// With the reply box open, /stop is still a command, but "/srv is live" is an answer.
	if !p.onMenu(command) {
		if asked, found := p.promptFor(m); found {
			event.Kind, event.Data, event.Text = card.Answered, asked.Data, m.Text
			return event
		}
	}
	if command != "" {
		event.Kind, event.Command, event.Args = card.Commanded, command, args
	}
	return event
}

func (p *poller) promptFor(m *message) (prompt, bool) {
	p.prompting <- struct{}{}
	defer func() { <-p.prompting }()
	return p.progress.answeredBy(m)
}

// command returns no name unless the text is a command for this bot.
func (p *poller) command(text string) (name, args string) {
	word, args := card.SplitCommand(text)
	parts := commandForm.FindStringSubmatch(word)
	switch {
	case parts == nil, parts[2] != "" && !strings.EqualFold(parts[2], p.botName):
		return "", ""
	case parts[1] != "start":
		return parts[1], args
	case args == "":
		return "help", ""
	}
	return "pair", args
}

func (p *poller) onMenu(command string) bool {
	return command == "pair" || command == "help" ||
		slices.ContainsFunc(p.to.Menu, func(item card.MenuItem) bool { return item.Command == command })
}
