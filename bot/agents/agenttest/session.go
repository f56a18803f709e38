package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"testing"
)

// Session is a Claude Code process that stays up between prompts, as it does at a terminal.
// It has plans and questions, and its own permission dialogs wait for an answer.
type Session struct {
	t       testing.TB
	stdin   io.WriteCloser
	ended   chan struct{}
	dialogs chan dialog
}

type dialog struct {
	Type    string
	ID      string `json:"request_id"`
	Request struct{ Input Input }
}

// Open starts a session of Claude Code.
func (c *CLI) Open() *Session {
	c.t.Helper()
	args := []string{"-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json", "--permission-prompt-tool", "stdio"}
	cmd := c.Command(c.Name, append(args, c.Mode...)...)
	stdin, err := cmd.StdinPipe()
	must(c.t, err)
	stdout, err := cmd.StdoutPipe()
	must(c.t, err)
	must(c.t, cmd.Start())
	c.t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	const plenty = 100
	s := &Session{t: c.t, stdin: stdin, ended: make(chan struct{}, plenty), dialogs: make(chan dialog, plenty)}
	go s.listen(stdout)
	return s
}

func (s *Session) listen(stdout io.Reader) {
	defer close(s.ended)
	defer close(s.dialogs)
	for decoder := json.NewDecoder(stdout); ; {
		var message dialog
		if decoder.Decode(&message) != nil {
			return
		}
		switch message.Type {
		case "result":
			s.ended <- struct{}{}
		case "control_request":
			s.dialogs <- message
		}
	}
}

func (s *Session) send(message object) {
	s.t.Helper()
	_, err := fmt.Fprintln(s.stdin, encode(message))
	must(s.t, err)
}

// Prompt types a prompt and does not wait.
func (s *Session) Prompt(text string) {
	s.t.Helper()
	s.send(object{"type": "user", "message": object{"role": "user", "content": text}})
}

// Wait returns when the agent has ended a turn.
func (s *Session) Wait() {
	s.t.Helper()
	if _, ok := <-s.ended; !ok {
		s.t.Fatal("the agent exited before its turn ended")
	}
}

// AllowAtTerminal says yes in the agent's own next permission dialog.
func (s *Session) AllowAtTerminal() {
	s.t.Helper()
	d, ok := <-s.dialogs
	if !ok {
		s.t.Fatal("the agent exited without a dialog")
	}
	answer := object{"behavior": "allow", "updatedInput": d.Request.Input}
	s.send(object{"type": "control_response", "response": object{"subtype": "success", "request_id": d.ID, "response": answer}})
}
