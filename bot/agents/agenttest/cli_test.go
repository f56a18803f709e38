package agenttest_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"sayso/bot/agents/agenttest"
)

func TestIsolationLeavesOnlyLoopbackAndNoRoot(t *testing.T) {
	if !agenttest.Isolate(t) {
		return
	}
	links, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Errorf("%s is up", link.Name)
		}
	}
	if os.Getuid() == 0 {
		t.Error("runs as root")
	}
}

// Without this, "the tool did not run" would prove nothing in the tests of the hook.
func TestEachAgentFollowsTheScriptWhenNoHookIsInstalled(t *testing.T) {
	if !agenttest.Isolate(t) {
		return
	}
	for _, agent := range agenttest.Names {
		t.Run(agent, func(t *testing.T) {
			cli := agenttest.New(t, agent)
			cli.Write("build/out", "x")
			cli.Model.Add(
				agenttest.WriteFile(cli.Path("note.txt"), "first line\n"),
				agenttest.Shell("cat note.txt"),
				agenttest.Shell("rm -r build"),
				agenttest.Say("all finished"),
			)
			out := cli.Run("tidy up")
			results := cli.Model.Results()
			if len(results) != 3 || !strings.Contains(results[1], "first line") || cli.Exists("build") {
				t.Errorf("the model was told %q", results)
			}
			if !cli.Model.Heard("tidy up") || !strings.Contains(out, "all finished") {
				t.Errorf("the agent printed %s", out)
			}
		})
	}
}
