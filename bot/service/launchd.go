package service

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

type launchd struct{ Daemon }

const plistText = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by "sayso setup". -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

func launchdDomain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func (l launchd) label() string  { return "local." + l.name() }
func (l launchd) target() string { return launchdDomain() + "/" + l.label() }

func (l launchd) file() string {
	return filepath.Join(l.getenv("HOME"), "Library", "LaunchAgents", l.label()+".plist")
}

func (l launchd) text() string {
	var arguments, environment strings.Builder
	for _, arg := range l.argv() {
		fmt.Fprintf(&arguments, "\t\t<string>%s</string>\n", html.EscapeString(arg))
	}
	for _, v := range l.variables() {
		fmt.Fprintf(&environment, "\t\t<key>%s</key><string>%s</string>\n", v.name, html.EscapeString(v.value))
	}
	return fmt.Sprintf(plistText, l.label(), &arguments, &environment, html.EscapeString(l.logFile()))
}

func (l launchd) Running(ctx context.Context) bool {
	return l.run(ctx, "launchctl", "print", l.target()) == nil
}

func (l launchd) Current() bool { return holds(l.file(), l.text()) }

func (l launchd) Start(ctx context.Context) error {
	if err := l.write(l.file(), l.text()); err != nil {
		return err
	}
	if err := l.unload(ctx); err != nil {
		return err
	}
	if err := l.run(ctx, "launchctl", "enable", l.target()); err != nil {
		return err
	}
	return l.run(ctx, "launchctl", "bootstrap", launchdDomain(), l.file())
}

// unload waits, since bootout may return while the job is still ending and cannot be loaded again.
func (l launchd) unload(ctx context.Context) error {
	if !l.Running(ctx) {
		return nil
	}
	refusal := l.run(ctx, "launchctl", "bootout", l.target())
	if err := awaitEnd(ctx, l.Running); err != nil {
		return cmp.Or(refusal, err)
	}
	return nil
}

func (l launchd) Stop(ctx context.Context) error {
	if err := l.unload(ctx); err != nil || !exists(l.file()) {
		return err
	}
	return os.Remove(l.file())
}

func (l launchd) Manual() Manual {
	return Manual{Name: "the launchd agent " + l.label(), Logs: l.tailCommand(), Lifetime: "It starts when you log in."}
}
