// Command sayso-hook is what an agent runs before each tool call: that agent's payload goes in, and
// its answer comes out. It is apart from sayso so that it starts fast.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"sayso/bot/agents"
	"sayso/bot/client"
)

func main() {
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintf(os.Stderr, "usage: sayso-hook %s < PAYLOAD\nAgents run this themselves, after `sayso install AGENT`.\n", strings.Join(agents.Names(), "|"))
		os.Exit(agents.DeniedStatus)
	}
	agent := os.Args[1]
	gate, err := client.Local()
	if err == nil {
		os.Exit(agents.Main(agent, gate))
	}
	if errors.Is(err, client.ErrRemote) {
		err = handOver(agent)
	}
	os.Exit(agents.Fail(os.Stderr, err))
}

// handOver becomes `sayso hook`, which can speak TLS to a remote daemon. It returns only if that fails.
func handOver(agent string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	sayso := filepath.Join(filepath.Dir(self), "sayso")
	err = syscall.Exec(sayso, []string{sayso, "hook", agent}, os.Environ())
	return fmt.Errorf("a remote daemon is reached through %s, which cannot be run (%w); install it beside sayso-hook", sayso, err)
}
