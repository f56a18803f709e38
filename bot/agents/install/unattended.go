package install

import (
	"context"
	"fmt"

	"sayso/bot/agents"
)

// Enforce installs the hook for a run that nobody watches, typically in a scratch HOME, and
// returns an error unless it is then in force. No agent reports a hook that failed to load, so the
// run should also wait for the hook's report that the session has started.
func Enforce(ctx context.Context, t Target, hook string) error {
	edits, err := Install(t, hook)
	if err != nil {
		return err
	}
	if err := Apply(edits); err != nil {
		return err
	}
	if faults := Inspect(ctx, t).Faults; len(faults) > 0 {
		return fmt.Errorf("the hook is not in force: %w", faults[0])
	}
	return nil
}

// UnattendedArgs returns the arguments that run the agent on one prompt with no terminal, in the
// way that leaves a project's own settings the least room to switch the hook off. Codex keeps its
// own sandbox unless the caller confines it, since the two cannot be nested.
func UnattendedArgs(agent, prompt string, confined bool) []string {
	switch agent {
	case agents.Claude:
		return []string{"-p", "--permission-mode", "dontAsk", "--settings", `{"disableAllHooks":false}`, "--", prompt}
	case agents.Codex:
		sandbox := "workspace-write"
		if confined {
			sandbox = "danger-full-access"
		}
		return []string{
			"exec", "--skip-git-repo-check", "--enable", "hooks", "--disable", "unified_exec_tty", "-s", sandbox,
			"-c", `approval_policy="never"`, "-c", "features.code_mode.default_exec_yield_time_ms=400000", "--", prompt,
		}
	case agents.Gemini:
		return []string{"--skip-trust", "--approval-mode", "yolo", "--prompt=" + prompt}
	case agents.OpenCode:
		return []string{"run", "--", prompt}
	default:
		return []string{"-p", "--", prompt}
	}
}
