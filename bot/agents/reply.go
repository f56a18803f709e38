package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"sayso/approvals"
	"sayso/approvals/action"
)

// reply is a JSON object for the agent. Codex runs the tool if a denial holds a key it does not know.
type reply map[string]any

func (h Hook) write(r reply) { _ = json.NewEncoder(h.Out).Encode(r) } // the exit status says it too

// denyIfKilled leaves a denial where Gemini CLI looks when standard output is empty. It would run
// the tool if the hook and the shell around it were both killed.
func (h Hook) denyIfKilled() {
	if h.Agent == Gemini {
		fmt.Fprintln(h.Err, `{"decision":"deny","reason":"The action did not run: the sayso hook was killed."}`)
	}
}

// pass gives no opinion. It is said aloud where silence would deny.
func (h Hook) pass() int {
	switch h.Agent {
	case OpenCode, Pi:
		fmt.Fprintln(h.Out, `{"decision":"allow"}`)
	case Gemini:
		fmt.Fprintln(h.Out, "{}")
	}
	return 0
}

// vouch spares the agent's own prompt, which only Claude Code allows. Codex takes "allow" for a failure.
func (h Hook) vouch() int {
	if h.Agent == Claude {
		h.write(toolDecision("allow", "Approved through sayso."))
	}
	return h.pass()
}

// deny says no in three ways at once, since each agent overlooks one of them in some case.
func (h Hook) deny(d approvals.Decision) int {
	reason := denialReason(d)
	r := reply{"decision": "deny", "reason": reason}
	if h.Agent == Claude || h.Agent == Codex {
		r = toolDecision("deny", reason)
	}
	if d.Halt && h.Agent != Codex {
		r["continue"], r["stopReason"] = false, reason
	}
	h.write(r)
	fmt.Fprintln(h.Err, reason)
	return DeniedStatus
}

func denialReason(d approvals.Decision) string {
	return cmp.Or(d.Message, "This action did not run: sayso did not approve it.")
}

func toolDecision(verdict, reason string) reply {
	return reply{"hookSpecificOutput": reply{
		"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason,
	}}
}

func (h Hook) answerPrompt(p *payload, a action.Action, d approvals.Decision) int {
	decision := reply{"behavior": "allow"}
	switch {
	case !d.Outcome.Permits():
		decision = reply{"behavior": "deny", "message": denialReason(d)}
		if d.Halt && h.Agent == Claude {
			decision["interrupt"] = true
		}
	case a.Kind == action.Plan:
		decision["updatedInput"] = p.input.values // a bare yes approves no plan
	case a.Kind == action.Choice:
		decision["updatedInput"] = withAnswers(p.input, a.Questions, d.Choices)
	}
	h.write(reply{"hookSpecificOutput": reply{"hookEventName": "PermissionRequest", "decision": decision}})
	return 0
}

func withAnswers(input fields, questions []action.Question, choices []string) map[string]json.RawMessage {
	answers := map[string]string{}
	for i := range min(len(questions), len(choices)) {
		answers[questions[i].Text] = choices[i]
	}
	answered := maps.Clone(input.values)
	answered["answers"], _ = json.Marshal(answers) // strings always encode
	return answered
}
