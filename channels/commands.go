package channels

import (
	"context"
	"slices"
	"time"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

const (
	// commandMark starts the data of a button that stands for a command.
	commandMark = "/"
	// lateAfter is how old a command may be and still widen. It allows for clocks that differ.
	lateAfter = 90 * time.Second
)

// narrowings holds when the latest command that took something away was sent, in each chat.
const narrowings kv.Table[time.Time] = "chat-narrowings"

// Command is something that approvers, and nobody else, can ask for in a chat.
type Command struct {
	Name string
	Help catalog.Phrase
	// Run returns an error only for a fault. What the person got wrong belongs in the response.
	Run func(context.Context, Call) (Response, error)
}

// Call is one use of a command, typed or by a [CommandButton].
type Call struct {
	Voice
	Args string
	By   approvals.Person
	// Late is set if the command was held up on its way, or overtaken by a stop. It must then not let
	// agents do more: respond with [Call.TooLate].
	Late bool
}

// Response is what a command has to say.
type Response struct {
	// Message goes to whoever asked.
	Message card.Message
	// Redraw, if it has blocks, replaces the message whose button was pressed.
	Redraw card.Message
	// Narrowed is set if the command took something away, which no earlier command may then undo.
	Narrowed bool
}

// TooLate is the response to a widening command that is Late.
func (c Call) TooLate() Response {
	return Response{Message: c.Say(objection(errLate))}
}

// Register adds a command. Call it before Run.
func (h *Hub) Register(c Command) { h.commands = slices.Insert(h.commands, len(h.commands)-1, c) }

// CommandButton does what typing the command, given without its prefix, would do. The command
// must be under [card.MaxData] bytes.
func CommandButton(label, command string) card.Button {
	return card.Button{Label: label, Data: commandMark + command}
}

func (h *Hub) builtinCommands() []Command {
	return []Command{
		{"pending", "What waits for an answer", h.pending},
		{"grants", "What is allowed without asking, and how to withdraw it", h.grants},
		{"log", "The latest decisions", h.activity},
		{"mode", "Show or set how much sayso asks: strict, manual, smart or off, and an agent if not all", h.mode},
		{"safe", "Drop all task and session trust, and return smart and off to manual", h.safe},
		{"stop", "Stop all agents, or name an agent, or an agent and its session", h.stop},
		{"resume", "Lift a stop", h.resume},
		{"help", "This list", h.help},
	}
}

func (h *Hub) menu() []card.MenuItem {
	lang := catalog.Lang(h.gate.Policy().Language)
	items := make([]card.MenuItem, len(h.commands))
	for i, c := range h.commands {
		items[i] = card.MenuItem{Command: c.Name, Description: lang.Words(c.Help)}
	}
	return items
}

func (h *Hub) help(_ context.Context, call Call) (Response, error) {
	m := card.New(call.Heading("sayso asks you before an agent does anything risky."))
	for _, c := range h.commands {
		m.Blocks = append(m.Blocks, card.Line(call.Command(c.Name), card.Text(" · "+call.Words(c.Help))))
	}
	return Response{Message: m}, nil
}

func (c *chat) requireApprover(ctx context.Context, p approvals.Person) error {
	ok, err := c.gate.IsApprover(ctx, p)
	if err == nil && !ok {
		return approvals.ErrNotApprover
	}
	return err
}

func (v *visit) command(ctx context.Context, name, args string) (err error) {
	call := Call{Voice: v.Voice, Args: args}
	if call.By, err = v.sender(ctx, approvals.Route{}); err != nil {
		return err
	}
	if err := v.requireApprover(ctx, call.By); err != nil {
		return err
	}
	i := slices.IndexFunc(v.commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		v.tell(ctx, v.ev, v.Say("There is no command {1}. {2} lists them.", preview(name), v.Command("help")))
		return nil
	}
	if call.Late, err = kv.Read(ctx, v.store, v.late); err != nil {
		return err
	}
	response, err := v.commands[i].Run(ctx, call)
	if err == nil && response.Narrowed {
		err = v.store.Update(ctx, v.noteNarrowing)
	}
	if err != nil {
		return err
	}
	v.tell(ctx, v.ev, response.Message)
	return v.redrawTapped(ctx, response.Redraw)
}

// late goes by the wall clock, since the monotonic one may stop while a laptop sleeps.
func (v *visit) late(tx kv.Tx) (bool, error) {
	narrowed, _, err := narrowings.Get(tx, v.Name)
	return time.Since(v.ev.At.Round(0)) > lateAfter || v.ev.At.Before(narrowed), err
}

// noteNarrowing counts in whole seconds, as Telegram dates a command.
func (v *visit) noteNarrowing(tx kv.Tx) error {
	latest, _, err := narrowings.Get(tx, v.Name)
	at := v.ev.At.Truncate(time.Second)
	if err != nil || at.Before(latest) {
		return err
	}
	return narrowings.Put(tx, v.Name, at)
}

// redrawTapped never replaces a card, whatever a forged tap claims to be on.
func (v *visit) redrawTapped(ctx context.Context, m card.Message) error {
	ref := v.ev.Message
	if len(m.Blocks) == 0 || v.ev.Kind != card.Tapped || ref.ID == "" && ref.Private == "" {
		return nil
	}
	return v.store.View(ctx, func(tx kv.Tx) error {
		_, isCard, err := cardMessages.Get(tx, v.messageKey(ref))
		if err == nil && !isCard {
			v.soon(card.EditCall, ref.Under(), func(ctx context.Context) error { return v.driver.Edit(ctx, ref, v.fit(m)) })
		}
		return err
	})
}
