package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sayso/bot/agents/agenttest"
	"sayso/bot/bottest"
	"sayso/channels/card"
	"sayso/channels/chattest"
	"sayso/channels/chattest/fakes"
)

func isolateAgents(t *testing.T) bool {
	t.Helper()
	return agenttest.Isolate(t, "sayso/cmd/sayso", "sayso/cmd/sayso-hook")
}

// gatedAgent is a real agent CLI behind the real hook and daemon, with an approver in a fake chat.
type gatedAgent struct {
	*agenttest.CLI
	t        *testing.T
	box      *bottest.Box
	daemon   *bottest.Process
	chat     chattest.Service
	room     card.Place
	approver card.Person
	hook     string
	// latest is the last card that nextCard returned, and cards how many it has.
	latest chattest.Message
	cards  int
}

// gateAgent installs the hook as a user would, and starts the daemon with the given config.
func gateAgent(t *testing.T, agent, chat string, config ...string) *gatedAgent {
	t.Helper()
	g := &gatedAgent{t: t, box: bottest.New(t), CLI: agenttest.New(t, agent)}
	g.chat = fakes.Start(t, chat, chattest.Options{Patience: bottest.Patience})
	g.room, g.approver = g.chat.Room(), g.chat.Person("Ann")
	g.Env = append(g.Env, "SAYSO_HOME="+g.box.Paths.State)
	g.box.Home, g.box.Project, g.box.Env = g.Home, g.Dir, slices.Concat(g.Env, g.chat.Env())
	g.box.Configure(append(config, g.chat.Config(g.room, g.approver))...)
	g.daemon = g.box.Serve()
	g.chat.WaitListening()
	g.install()
	g.Write("build/out.bin", "\x00built\xff")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the model was told %.1000q\nthe chat holds %v", g.Model.Results(), g.chat.Messages())
		}
	})
	return g
}

// install uses copies of the programs, in a folder whose name needs quoting.
func (g *gatedAgent) install(flags ...string) {
	g.t.Helper()
	tools := filepath.Join(g.Home, "Ann's tools")
	g.hook = filepath.Join(tools, "sayso-hook")
	g.must(os.MkdirAll(tools, 0o755))
	g.must(exec.Command("cp", filepath.Join(agenttest.Bin(), "sayso"), filepath.Join(agenttest.Bin(), "sayso-hook"), tools).Run())
	install := g.Command(filepath.Join(tools, "sayso"), append([]string{"install", g.Name, "--yes"}, flags...)...)
	if out, err := install.CombinedOutput(); err != nil {
		g.t.Fatalf("%v\n%s", err, out)
	}
}

func (g *gatedAgent) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// nextCard waits for a new card that can be answered, and checks that it says all the texts.
func (g *gatedAgent) nextCard(texts ...string) chattest.Message {
	g.t.Helper()
	g.latest = g.chat.Wait(chattest.After(g.latest), chattest.Not(chattest.NoButtons()), chattest.Says(texts...))
	g.cards++
	return g.latest
}

func (g *gatedAgent) tap(m chattest.Message, label string) {
	g.t.Helper()
	g.chat.Tap(g.approver, m, label)
}

// tapAndType presses a button that asks for text, and sends it.
func (g *gatedAgent) tapAndType(m chattest.Message, label, text string) {
	g.t.Helper()
	g.tap(m, label)
	g.chat.Answer(g.approver, text)
}

// wantNoOtherCards fails if the daemon made a request that the test has not seen as a card.
func (g *gatedAgent) wantNoOtherCards() {
	g.t.Helper()
	type entry struct{ Request, Text string }
	entries := bottest.Lines[entry](g.box.Run("log", "--json").Want(0))
	requests := map[string]string{}
	for _, e := range entries {
		if e.Request != "" {
			requests[e.Request] = e.Text
		}
	}
	if len(requests) != g.cards {
		g.t.Errorf("%d cards were expected, but the log has %q", g.cards, requests)
	}
}

// wantTold checks what the model heard about its tool call with this index.
func (g *gatedAgent) wantTold(call int, text string) {
	g.t.Helper()
	if results := g.Model.Results(); call >= len(results) || !strings.Contains(results[call], text) {
		g.t.Errorf("the model was not told %q about call %d", text, call)
	}
}

func (g *gatedAgent) wantPresent(names ...string) {
	g.t.Helper()
	for _, name := range names {
		if !g.Exists(name) {
			g.t.Errorf("%s is not there", name)
		}
	}
}

func (g *gatedAgent) wantAbsent(names ...string) {
	g.t.Helper()
	for _, name := range names {
		if g.Exists(name) {
			g.t.Errorf("%s is there", name)
		}
	}
}
