package install

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"time"
)

const probeLimit = time.Minute

// ask prepares a call of the agent's own CLI that involves no model.
func (t Target) ask(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.Program(), args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = t.Env, t.Dir, time.Second
	return cmd
}

func (t Target) claudeFaults(ctx context.Context) (faults []Fault) {
	files := []string{
		t.scoped(false).File(), filepath.Join(t.Dir, ".claude", "settings.json"), t.scoped(true).File(),
		"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json",
	}
	for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
		if off, file := setting[bool](t.Agent, files, key); off {
			faults = append(faults, switchedOff(key, file))
		}
	}
	if t.Program() == "" {
		return faults
	}
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	out, _ := t.ask(ctx, "doctor").Output() // it fails for reasons that are not ours, too
	for line := range bytes.Lines(out) {
		if bytes.Contains(line, []byte(t.File())) {
			problem := "one invalid value makes Claude Code drop a file's hooks, and it reports: " + string(bytes.Trim(line, blanks+"-"))
			faults = append(faults, Fault{problem, "correct that value"})
		}
	}
	return faults
}

// listedHook is a handler as Codex reports it.
type listedHook struct {
	EventName, Command, TrustStatus string
	Enabled                         bool
}

func (t Target) codexFaults(ctx context.Context) []Fault {
	for _, file := range []string{filepath.Join(t.Dir, ".codex", "config.toml"), t.codexConfigFile()} {
		text, _ := readIfThere(file)
		config, _ := parseCodexConfig(string(text))
		if on := config.Features.Hooks; on != nil && !*on {
			return []Fault{switchedOff("features.hooks", file)}
		}
	}
	if t.Program() == "" {
		return nil
	}
	hooks, err := t.listCodexHooks(ctx)
	if err != nil {
		return []Fault{{"Codex did not say which hooks it trusts: " + err.Error(), "check that `codex app-server` starts, and update Codex"}}
	}
	gated := false
	for _, h := range hooks {
		if !ownCommand.MatchString(h.Command) {
			continue
		}
		if !h.Enabled || h.TrustStatus != "trusted" {
			return []Fault{{"Codex does not trust the " + h.EventName + " hook, and so skips it without a word", "start codex and trust it under /hooks"}}
		}
		gated = gated || h.EventName == "preToolUse"
	}
	if !gated {
		return []Fault{{"Codex does not load " + t.File(), "start codex in this folder, trust the folder, and look under /hooks"}}
	}
	return nil
}

// listCodexHooks asks Codex which hooks it would load in Dir.
func (t Target) listCodexHooks(ctx context.Context) ([]listedHook, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	cmd := t.ask(ctx, "app-server")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { stdout.Close() })
	defer func() {
		stdin.Close() // ends the server
		_ = cmd.Wait()
	}()
	return exchangeHookList(stdin, stdout, t.Dir)
}

func exchangeHookList(w io.Writer, r io.Reader, dir string) ([]listedHook, error) {
	cwd, _ := json.Marshal(dir)
	fmt.Fprintf(w, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"sayso","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}
`, cwd)
	for decoder := json.NewDecoder(r); ; {
		var reply struct {
			ID     int
			Error  struct{ Message string }
			Result struct {
				Data []struct{ Hooks []listedHook }
			}
		}
		if err := decoder.Decode(&reply); err != nil {
			return nil, err
		}
		if reply.ID == 2 && len(reply.Result.Data) == 0 {
			return nil, fmt.Errorf("hooks/list failed: %s", reply.Error.Message)
		}
		if reply.ID == 2 {
			return reply.Result.Data[0].Hooks, nil
		}
	}
}
