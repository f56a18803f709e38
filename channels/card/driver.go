package card

import "context"

// Driver draws messages on one chat service and listens to it. It is safe for
// concurrent use. No call waits for a rate limit or retries: the caller paces
// itself by [Driver.Rates]. Failures are of type [*Error] and never hold a token.
type Driver interface {
	// Traits describes the service.
	Traits() Traits
	// Check tries the tokens once. It does not need or disturb Listen.
	Check(ctx context.Context) (Account, error)
	// Listen delivers events until ctx ends, and then returns nil. It reconnects by
	// itself and reports trouble, a revoked token included, through Status. It
	// returns an error only if the cursor cannot be loaded.
	Listen(ctx context.Context, to Listener) error
	// Status tells how Listen is doing.
	Status() Status

	// Fits reports whether Send and Edit can take the message, measured as the
	// service measures it once it is escaped.
	Fits(m Message) bool
	// Rates returns the limits that a call counts against, the narrowest first.
	// For an edit, the place is the Under of its Ref.
	Rates(call Call, at Place) []Rate
	// Send posts a message.
	Send(ctx context.Context, to Place, m Message) (Ref, error)
	// Edit replaces a message's text and buttons, and notifies nobody. An edit that
	// changes nothing succeeds.
	Edit(ctx context.Context, ref Ref, m Message) error
	// Attach posts a file as a message of its own.
	Attach(ctx context.Context, to Place, f File) error

	// Reply answers whoever caused the event, as privately as the service allows.
	//
	// A tap takes one reply, made before Handle returns, which counts against no
	// rate. Telegram shows its first 200 characters as plain text, with no buttons:
	// in a dialog, or as a passing note if the message is Silent.
	//
	// A command or an answer takes up to five, each a [ReplyCall].
	// In Telegram they are ordinary messages, which a group's members see.
	Reply(ctx context.Context, to Event, m Message) error
	// Prompt asks whoever tapped for text, which arrives as an [Answered] event. If
	// a [PromptCall] has no rates, as in Slack, it must be made at once.
	Prompt(ctx context.Context, tap Event, p Prompt) error

	// Members returns the ids of the people in a user group, at most a minute old.
	Members(ctx context.Context, group string) ([]string, error)
	// Pairing tells how a person sends the code, which is 1 to 64 of A-Za-z0-9_-.
	// It arrives as the command "pair" with the code as its argument.
	Pairing(ctx context.Context, code string) (Pairing, error)
}

// Traits are the differences between services that show in what we say.
type Traits struct {
	Name string // "telegram" or "slack"
	// CommandPrefix precedes a command's name: "/" or "/sayso ".
	CommandPrefix string
	// Threads is true if [Ref.Under] starts a thread, where commands cannot be typed.
	Threads bool
	// Toasts is true if a reply to a tap is only a short plain text that passes.
	Toasts bool
}

// Account is the bot that the tokens belong to.
type Account struct {
	ID        string
	Name      string // Telegram's @name, without the @
	Workspace string // Slack only
}

// Pairing is the ways to send a pairing code.
type Pairing struct {
	Link      string // opens a direct chat and sends the code; empty in Slack
	GroupLink string // adds the bot to a group and sends the code there; empty in Slack
	Command   string // what to type in the chat instead
}

// Status is the state of a driver's connection. Each text names a cause and a fix.
type Status struct {
	Connected bool
	Account   Account // empty until the service first answers
	// Problem says why it is not connected. It is empty during the first attempt.
	Problem string
	// Fatal is true if only the owner can end the problem, as with a revoked token.
	Fatal bool
	// Warnings are troubles despite a connection, such as a second daemon on this bot.
	Warnings []string
}
