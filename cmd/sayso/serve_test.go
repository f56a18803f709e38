package main

import (
	"os"
	"syscall"
	"testing"

	"sayso/bot/bottest"
)

func TestASecondDaemonIsTurnedAwayAndDisturbsNothing(t *testing.T) {
	a := newConsole(t)
	a.Run("serve").Want(1, "already running", "SAYSO_HOME")
	a.Run("status").Want(0, "terminal", "not from a determined attack")
	for _, path := range []string{a.Paths.State, a.Paths.AgentSocket(), a.Paths.AdminSocket(), a.Paths.Database()} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v %v", path, info, err)
		}
	}
}

func TestATypoInTheConfigNamesItsLine(t *testing.T) {
	t.Parallel()
	box := bottest.New(t)
	box.Configure(`mode = "manual"`, `timout = "1m"`)
	box.Run("serve").Want(1, "config.toml", "2", "timout", "timeout")
}

func TestAReloadTakesEffectUnlessTheFileIsBroken(t *testing.T) {
	a := newConsole(t)
	a.Configure("[[rule]]", `command = "touch forbidden"`, `verdict = "block"`)
	a.daemon.Signal(syscall.SIGHUP)
	a.daemon.WaitFor("reloaded the config file")
	a.Run("run", "--", "touch", "forbidden").Want(exitDenied, "blocked")

	a.Configure("[[rule]", `verdict = "allow"`)
	a.daemon.Signal(syscall.SIGHUP)
	a.daemon.WaitFor("was not reloaded")
	a.Run("run", "--", "touch", "forbidden").Want(exitDenied, "blocked")
	a.Run("status").Want(0, "was not reloaded")
	if changes := a.log("--outcome", "changed"); len(changes) != 1 {
		t.Errorf("the log has the changes %+v", changes)
	}
}
