// Package chattest is what a test sees of a chat service. The strict fakes in
// telegramtest and slacktest both implement [Service], so that one test can run
// against either; package fakes starts each in turn.
package chattest

import (
	"time"

	"sayso/channels/card"
)

// Options set up a fake.
type Options struct {
	// Simulated serves in memory, not on loopback, for use within testing/synctest.
	// Only a driver from [Service.Driver] can reach it.
	Simulated bool
	// Speed scales the rate limits of the fake and of its Driver: 1 is the real
	// service, 10 is ten times as fast. Zero switches them off.
	Speed int
	// Patience is how long a wait lasts before the test fails. The default is 30
	// seconds, or 15 minutes of simulated time.
	Patience time.Duration
}

// Service is a fake chat service and the people who use it. Methods that wait
// fail the test, printing the whole chat, when patience runs out. Whatever the
// real service would refuse or punish fails the test at its end.
type Service interface {
	// Name is "telegram" or "slack".
	Name() string
	// Driver returns a new real driver that talks to this fake.
	Driver() card.Driver
	// Config returns this service's section of config.toml. With no place and no
	// approvers it only points at the fake, which leaves the daemon to be paired.
	Config(cards card.Place, approvers ...card.Person) string
	// Env returns the tokens, each as NAME=value.
	Env() []string

	// Person returns the member with this name, the same one each time.
	Person(name string) card.Person
	// Outsider returns Telegram's anonymous admin, or a Slack Connect guest.
	Outsider() card.Person
	// Room makes a group or channel that has the bot in it.
	Room() card.Place
	// Direct returns a person's chat with the bot. A Telegram bot cannot write to
	// them until this is called.
	Direct(with card.Person) card.Place
	// Topic makes a Telegram forum with a topic, or a Slack channel with a thread.
	Topic() card.Place
	// Group makes a user group and returns its id. Telegram has none, and gives "".
	Group(members ...card.Person) string

	// Messages returns the bot's messages that match, oldest first, as they are now.
	// Private replies are left out: see [Act].
	Messages(where ...Match) []Message
	// Wait returns the oldest message that matches, once there is one.
	Wait(where ...Match) Message
	// WaitOn returns m as it is now, once it matches. It takes private replies too.
	WaitOn(m Message, where ...Match) Message
	// WaitListening returns once a driver is polling or connected.
	WaitListening()

	// Tap presses the button with this label. It goes by m as given, so an old copy
	// makes a late tap. It does not wait for the tap to be handled.
	Tap(who card.Person, m Message, label string) *Act
	// TapData is Tap from a client that sends data of its own choice.
	TapData(who card.Person, m Message, data string) *Act
	// Command sends a command written without its prefix, such as "log 5".
	Command(who card.Person, at card.Place, command string) *Act
	// Answer waits for a new prompt to this person and sends the text.
	Answer(who card.Person, text string) *Act

	// Inject starts a fault, which lasts until heal is called or its Times are used.
	Inject(f Fault) (heal func())
	// Delete removes a message, as a moderator would.
	Delete(m Message)
	// Kick removes the bot from a room, or blocks it in a direct chat.
	Kick(from card.Place)
	// Migrate turns a Telegram group into a supergroup and returns its new place.
	// Slack channels keep their ids, so there it returns the same place.
	Migrate(room card.Place) card.Place

	// Violations returns the rules broken so far, and forgives them.
	Violations() []string
}

// FaultKind is a way in which a service fails.
type FaultKind string

// Faults of the calls that send, edit, attach, reply or prompt.
const (
	TooManyRequests FaultKind = "429"           // calling again before RetryAfter is a violation
	ServerError     FaultKind = "5xx"           // a proxy's HTML page
	DroppedCall     FaultKind = "dropped call"  // the connection closes and nothing happens
	LostResponse    FaultKind = "lost response" // the call takes effect, then the connection closes
	HungCall        FaultKind = "hung call"     // no answer until the caller gives up
)

// Faults of the whole service.
const (
	// Outage fails every call and connection. Telegram keeps taps for 150 seconds
	// and commands for a day. Slack loses both: see [Act.Lost].
	Outage FaultKind = "outage"
	// DroppedSocket cuts the open long poll or WebSocket, once.
	DroppedSocket FaultKind = "dropped socket"
	// DuplicateEvents delivers every event twice.
	DuplicateEvents FaultKind = "duplicate events"
	// DelayedEvents holds events back until it is healed, as a laptop's sleep does.
	// Slack loses a command that is held for over 30 seconds.
	DelayedEvents FaultKind = "delayed events"
	// ReorderedEvents is DelayedEvents, with the last delivered first.
	ReorderedEvents FaultKind = "reordered events"
	// SecondListener is another program on the same bot. It takes no events.
	SecondListener FaultKind = "second listener"
	// RevokedToken refuses every call and connection.
	RevokedToken FaultKind = "revoked token"
)

// Fault is a failure to inject. Only faults of calls have more than a Kind.
type Fault struct {
	Kind FaultKind
	// Call limits it to one kind of call. Telegram cannot tell a prompt, or a reply
	// to a command, from a send.
	Call       card.Call
	Times      int           // how many calls fail; zero is all of them
	RetryAfter time.Duration // whole seconds; the default is 2
}
