package service_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sayso/bot/paths"
	"sayso/bot/service"
)

// standIn notes what it is told, and knows only whether a job is loaded.
const standIn = `#!/bin/sh
echo "$*" >>"$HOME/told"
case "$*" in
*is-active*|print*/local.*) [ -s "$HOME/loaded" ] ;;
*restart*|bootstrap*) echo yes >"$HOME/loaded" ;;
*disable*|bootout*) : >"$HOME/loaded" ;;
esac
`

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// awkwardDaemon lives in a folder whose name means something to both service managers.
func awkwardDaemon(t *testing.T) (d service.Daemon, home string) {
	home = filepath.Join(t.TempDir(), "a b%h$X&<c>")
	d = service.Daemon{Program: filepath.Join(home, "sayso"), Paths: paths.In(filepath.Join(home, "state"))}
	d.Env = []string{"HOME=" + home, `PATH=/a "b"\c`, "TELEGRAM_BOT_TOKEN=1:secret", "AWS_SECRET_ACCESS_KEY=secret"}
	must(t, os.Mkdir(home, 0o755))
	for _, name := range []string{"sayso", "systemctl", "launchctl"} {
		must(t, os.WriteFile(filepath.Join(home, name), []byte(standIn), 0o755))
	}
	t.Setenv("PATH", home)
	return d, home
}

func start(t *testing.T, goos string, d service.Daemon) service.Runner {
	t.Helper()
	runner, err := service.Manager(t.Context(), goos, d)
	must(t, err)
	must(t, runner.Start(t.Context()))
	return runner
}

func TestServiceIsInstalledWithNoSecretAndRemovedAgain(t *testing.T) {
	gui := fmt.Sprint("gui/", os.Getuid())
	for goos, want := range map[string]struct {
		file string
		told []string
	}{
		"linux":  {".config/systemd/user/sayso.service", []string{"--user daemon-reload", "--user enable sayso.service", "--user disable --now"}},
		"darwin": {"Library/LaunchAgents/local.sayso.plist", []string{"bootstrap " + gui + " /", "bootout " + gui + "/local.sayso"}},
	} {
		t.Run(goos, func(t *testing.T) {
			d, home := awkwardDaemon(t)
			file, ctx := filepath.Join(home, want.file), t.Context()
			start(t, goos, d)
			runner := start(t, goos, d)
			if text := read(t, file); !runner.Running(ctx) || !runner.Current() || strings.Contains(text, "secret") {
				t.Errorf("running: %t, current: %t, as\n%s", runner.Running(ctx), runner.Current(), text)
			}
			must(t, runner.Stop(ctx), runner.Stop(ctx))
			if _, err := os.Stat(file); err == nil || runner.Running(ctx) {
				t.Error("it is still there")
			}
			for _, line := range want.told {
				if told := read(t, filepath.Join(home, "told")); !strings.Contains(told, line) {
					t.Errorf("%q is not in\n%s", line, told)
				}
			}
		})
	}
}

func TestSecondInstallationGetsAServiceOfItsOwn(t *testing.T) {
	d, home := awkwardDaemon(t)
	usual := start(t, "linux", d)
	d.Env = append(d.Env, "SAYSO_HOME=state")
	name := strings.Fields(start(t, "linux", d).Manual().Logs)[3]
	if unit := read(t, filepath.Join(home, ".config/systemd/user", name+".service")); !usual.Current() || !strings.Contains(unit, "SAYSO_HOME=/") {
		t.Error(unit)
	}
}

func TestLineBreakInAVariableIsRefused(t *testing.T) {
	d, _ := awkwardDaemon(t)
	d.Env = append(d.Env, "TZ=UTC\nUser=root")
	runner, err := service.Manager(t.Context(), "linux", d)
	must(t, err)
	if err := runner.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "TZ holds a line break") {
		t.Error(err)
	}
}

// plist is the part of a property list that says what runs.
type plist struct {
	Keys      []string `xml:"dict>key"`
	Arguments []string `xml:"dict>array>string"`
	Variables []string `xml:"dict>dict>string"`
}

func TestPropertyListsRunTheDaemon(t *testing.T) {
	d, home := awkwardDaemon(t)
	start(t, "darwin", d)
	for file, want := range map[string][2]string{
		filepath.Join(home, "Library/LaunchAgents/local.sayso.plist"): {d.Program, home},
		"../../deploy/local.sayso.plist":                              {"/usr/local/bin/sayso", "/Users/sayso"},
	} {
		var got plist
		must(t, xml.Unmarshal([]byte(read(t, file)), &got))
		if !slices.Equal(got.Arguments, []string{want[0], "serve", "--no-terminal"}) || got.Variables[0] != want[1] || !slices.Contains(got.Keys, "KeepAlive") {
			t.Errorf("%s reads as %q", file, got)
		}
	}
}

// analyzer returns a way to run systemd-analyze on files alone.
func analyzer(t *testing.T) func(args ...string) (string, error) {
	program, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip("needs systemd-analyze")
	}
	return func(args ...string) (string, error) {
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir()}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
}

func TestSystemdAcceptsTheUserUnit(t *testing.T) {
	analyze := analyzer(t)
	d, home := awkwardDaemon(t)
	start(t, "linux", d)
	unit := filepath.Join(t.TempDir(), "sayso.service")
	must(t, os.Rename(filepath.Join(home, ".config/systemd/user/sayso.service"), unit))
	// This fails too if systemd reads the program's path as another.
	if out, err := analyze("--user", "verify", "--recursive-errors=no", unit); err != nil || out != "" {
		t.Errorf("%v: %s", err, out)
	}
}

func TestSystemdAcceptsTheSystemUnitAndRatesItWell(t *testing.T) {
	analyze := analyzer(t)
	unit := filepath.Join(t.TempDir(), "sayso.service")
	text := strings.Replace(read(t, "../../deploy/sayso.service"), "/usr/bin/sayso", "/bin/sh", 1) // the program must exist
	must(t, os.WriteFile(unit, []byte(text), 0o644))
	// Without --recursive-errors, a misspelt key would pass.
	if out, err := analyze("verify", "--recursive-errors=no", unit); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	if out, err := analyze("security", "--offline=true", "--threshold=40", unit); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestSystemUnitLeavesBubblewrapWhatItNeeds(t *testing.T) {
	unit := read(t, "../../deploy/sayso.service")
	for _, key := range strings.Fields("RestrictNamespaces ProtectKernelTunables ProtectKernelLogs ProtectHostname ProcSubset RestrictSUIDSGID") {
		if strings.Contains(unit, "\n"+key+"=") {
			t.Errorf("%s breaks the sandbox", key)
		}
	}
	for _, needed := range []string{"AF_NETLINK", "@mount"} {
		if !strings.Contains(unit, needed) {
			t.Errorf("the sandbox needs %s", needed)
		}
	}
}
