package risk

import (
	"slices"
	"strings"

	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

const (
	maxFindings = 100
	maxTarget   = 1024
	// maxChainBytes bounds the calls that findings repeat. A finding without its calls fits no allow rule.
	maxChainBytes = 256 << 10
)

// report collects an Assessment without repeats.
type report struct {
	Assessment
	findingKeys map[string]bool
	effectIndex map[Effect]int
	callKeys    map[string]bool
	chainBytes  int
	// raised counts findings, repeats too, so that a caller can tell whether a step raised any.
	raised int
}

func (r *report) addFinding(f Finding) {
	r.raised++
	if len(r.Findings) >= maxFindings {
		// Past the limit there is room for one note that says so, and for one catastrophe.
		if f.Verdict != Block {
			f = Finding{Rule: string(rule.LimitFindings), Verdict: Ask}
		}
		if slices.ContainsFunc(r.Findings[maxFindings:], func(kept Finding) bool { return kept.Verdict == f.Verdict }) {
			return
		}
	}
	for _, call := range f.Calls {
		for i := 0; i < len(call) && r.chainBytes <= maxChainBytes; i++ {
			r.chainBytes += len(call[i]) + 1
		}
	}
	if r.chainBytes > maxChainBytes {
		f.Calls = nil
	}
	if key := f.key(); !r.findingKeys[key] {
		if r.findingKeys == nil {
			r.findingKeys = map[string]bool{}
		}
		r.findingKeys[key] = true
		r.Findings = append(r.Findings, f)
	}
}

func (r *report) addEffect(e Effect) {
	key := Effect{Verb: e.Verb, Target: e.Target}
	if i, ok := r.effectIndex[key]; ok {
		r.Effects[i].Risky = r.Effects[i].Risky || e.Risky
		return
	}
	if r.effectIndex == nil {
		r.effectIndex = map[Effect]int{}
	}
	r.effectIndex[key] = len(r.Effects)
	r.Effects = append(r.Effects, e)
}

func (r *report) addCall(call []string) {
	// Looking for repeats pays only once a loop or a long script has made many.
	const few = 32
	if len(r.Calls) >= few {
		key := callKey(call)
		if r.callKeys[key] {
			return
		}
		if r.callKeys == nil {
			r.callKeys = map[string]bool{}
		}
		r.callKeys[key] = true
	}
	r.Calls = append(r.Calls, call)
}

// shown makes text with unknown parts fit for people.
func shown(text string) string { return strings.ReplaceAll(text, word.Unknown, ellipsis) }
