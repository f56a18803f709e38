package risk

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"sayso/approvals/action"
	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
)

// The rule ids of the findings that the owner's rules add.
const (
	OwnerAsk   = string(rule.OwnerAsk)
	OwnerBlock = string(rule.OwnerBlock)
)

// Rule is one of the owner's own. Every field that is set must match.
type Rule struct {
	// Command matches a parsed command word by word. A lone * stands for any words, and a * in a word for any text.
	Command string `toml:"command,omitempty" json:"command,omitempty"`
	// Tool matches the agent's name for a tool, or "server/tool" for MCP.
	Tool string `toml:"tool,omitempty" json:"tool,omitempty"`
	// Path matches a file that is read, written or deleted, or a folder above it. ** crosses folders.
	Path string `toml:"path,omitempty" json:"path,omitempty"`
	// Rule matches a finding's rule id, such as "delete.recursive" or "git.*".
	Rule string `toml:"rule,omitempty" json:"rule,omitempty"`
	// Under is a folder that the target must lie in.
	Under   string  `toml:"under,omitempty" json:"under,omitempty"`
	Verdict Verdict `toml:"verdict,omitempty" json:"verdict,omitempty"`
}

// Rules are the owner's rules. Their order does not matter.
type Rules []Rule

// Validate refuses a rule that could never do what it says.
func (r Rule) Validate() error {
	if r.Verdict != Allow && r.Verdict != Ask && r.Verdict != Block {
		return fmt.Errorf(`a rule's verdict is %q; use "allow", "ask" or "block"`, r.Verdict)
	}
	if r.Command == "" && r.Tool == "" && r.Path == "" && r.Rule == "" {
		return errors.New("a rule needs a command, tool, path or rule to match")
	}
	for _, c := range r.Command + r.Tool + r.Path {
		if c > unicode.MaxASCII && !unicode.IsPrint(c) {
			return fmt.Errorf("the rule has the invisible character %U; type it again, or write * where a name really has one", c)
		}
	}
	if _, ok := commandPattern(r.Command); r.Command != "" && !ok {
		return fmt.Errorf("the command %q is not one plain command; write a rule for each command, with no pipe, redirection or variable", r.Command)
	}
	if r.Under != "" && !path.IsAbs(r.Under) && r.Under != "~" && !strings.HasPrefix(r.Under, "~/") {
		return fmt.Errorf("under = %q is not a full path; start it with / or ~/", r.Under)
	}
	if r.Rule == "" {
		return nil
	}
	if !slices.ContainsFunc(rule.All(), func(id rule.ID) bool { return program.Wildcard(r.Rule, string(id)) }) {
		return fmt.Errorf("there is no rule %q; `sayso check COMMAND` shows the ids that a command meets", r.Rule)
	}
	if r.Verdict == Allow && rule.ID(r.Rule).Blocks() {
		return fmt.Errorf("the rule %q always blocks and cannot be allowed; remove this entry", r.Rule)
	}
	return nil
}

// ExactRule returns an allow rule for just this command, if it is one command of literal words.
func ExactRule(command string) (Rule, bool) {
	words, ok := commandPattern(command)
	if !ok {
		return Rule{}, false
	}
	argv := make([]string, len(words))
	for i, w := range words {
		argv[i] = strings.ReplaceAll(w, anyText, "*")
	}
	r := Rule{Command: Quote(argv), Verdict: Allow}
	// Words that the shell rewrites, such as braces, would leave a rule that misses its own command.
	a := action.Action{Kind: action.Shell, Command: command, Home: "/home/owner", Dir: "/"}
	s := Assess(a, Env{})
	if !s.Plain || !r.Matches(a, s) || r.Validate() != nil {
		return Rule{}, false
	}
	return r, true
}

// Apply returns the assessment as the rules leave it. An allow rule drops the findings it covers, but never
// one that blocks. An ask or block rule adds a finding, which no allow rule drops.
func (rs Rules) Apply(a action.Action, s Assessment) Assessment {
	if len(rs) == 0 || a.ForPerson() {
		return s
	}
	findings := slices.Clone(s.Findings)
	var added []Finding
	for _, r := range rs {
		if r.Verdict == Allow {
			if len(findings) > 0 {
				findings = slices.DeleteFunc(findings, newMatcher(r, a).lifts)
			}
		} else if part, ok := newMatcher(r, a).find(s); ok {
			f := Finding{Rule: OwnerAsk, Verdict: Ask, Target: r.subject(), Part: shorten(part)}
			if r.Verdict == Block {
				f.Rule, f.Verdict = OwnerBlock, Block
			}
			added = append(added, f)
		}
	}
	s.Findings = append(findings, added...)
	return s
}

// Matches reports whether the rule names the action or any part of it, whatever the rule's verdict.
func (r Rule) Matches(a action.Action, s Assessment) bool {
	r.Verdict = Ask
	_, ok := newMatcher(r, a).find(s)
	return ok
}

func (r Rule) subject() string {
	fields := []string{r.Command, r.Tool, r.Path, r.Rule, r.Under}
	return strings.Join(slices.DeleteFunc(fields, func(f string) bool { return f == "" }), ", ")
}

// matcher is a rule made ready for one action. An allow rule is read narrowly and the others broadly,
// so that doubt never lets more through.
type matcher struct {
	Rule
	action action.Action
	words  []string
}

func newMatcher(r Rule, a action.Action) matcher {
	m := matcher{Rule: r, action: a}
	if r.Command != "" {
		m.words, _ = commandPattern(r.Command)
	}
	return m
}

func (m matcher) narrow() bool { return m.Verdict == Allow }

// spell lets an accent match however it is encoded, as it does in macOS's file names.
func (m matcher) spell(text string) string {
	if m.narrow() {
		return text
	}
	return norm.NFD.String(text)
}

func (m matcher) lifts(f Finding) bool {
	return f.Verdict != Block && f.Rule != OwnerAsk && m.subject() != "" && m.tool() && m.finding(f)
}

func (m matcher) finding(f Finding) bool {
	return m.id(rule.ID(f.Rule)) && (m.Command == "" || slices.ContainsFunc(f.Calls, m.call)) && m.target(f.Target)
}

func (m matcher) id(id rule.ID) bool {
	// Leave to delete whole folders in a place is also leave to delete some of their files.
	lesser := m.narrow() && m.Under != "" && rule.ID(m.Rule.Rule) == rule.DeleteRecursive && (id == rule.DeleteMany || id == rule.DeleteOutside)
	return m.Rule.Rule == "" || lesser || program.Wildcard(m.Rule.Rule, string(id))
}

// find returns the part of the action that the rule names.
func (m matcher) find(s Assessment) (part string, ok bool) {
	if m.subject() == "" || !m.tool() {
		return "", false
	}
	if m.Rule.Rule != "" {
		i := slices.IndexFunc(s.Findings, m.finding)
		if i < 0 {
			return "", false
		}
		return s.Findings[i].Part, true
	}
	part = m.action.Tool
	if m.Path != "" || m.Under != "" {
		i := slices.IndexFunc(s.Effects, func(e Effect) bool { return m.target(e.Target) })
		if i >= 0 {
			part = s.Effects[i].Target
		} else if m.Path != "" || !m.target(m.action.Dir) {
			return "", false
		}
	}
	if m.Command != "" {
		i := slices.IndexFunc(s.Calls, m.call)
		if i < 0 {
			return "", false
		}
		part = Quote(s.Calls[i])
	}
	return part, true
}

func (m matcher) tool() bool {
	a := m.action
	if m.Tool == "" || program.Wildcard(strings.ToLower(m.Tool), strings.ToLower(a.Tool)) {
		return true
	}
	return a.Kind == action.MCP && (program.Wildcard(m.Tool, a.Server+"/"+a.Tool) || program.Wildcard(m.Tool, "mcp__"+a.Server+"__"+a.Tool))
}

func (m matcher) target(target string) bool {
	if m.Path == "" && m.Under == "" {
		return true
	}
	if !path.IsAbs(target) || m.narrow() && strings.Contains(target, ellipsis) {
		return false
	}
	target = m.spell(target)
	if m.Under != "" && !place.Within(target, m.spell(path.Clean(m.home(m.Under)))) {
		return false
	}
	return m.Path == "" || matchPath(m.spell(m.pathPattern()), target)
}

// pathPattern anchors Path: a bare name matches in any folder, and another relative path in the workspace.
func (m matcher) pathPattern() string {
	pattern := m.home(m.Path)
	switch {
	case path.IsAbs(pattern):
		return path.Clean(pattern)
	case strings.HasPrefix(pattern, "**") || !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
		return path.Join("/**", pattern)
	case m.action.Workspace != "":
		return path.Join(m.action.Workspace, pattern)
	}
	return path.Join(m.action.Dir, pattern)
}

func (m matcher) home(p string) string {
	if p == "~" || strings.HasPrefix(p, "~/") {
		return m.action.Home + p[1:]
	}
	return p
}

func (m matcher) call(call []string) bool {
	if len(m.words) == 0 || len(call) == 0 {
		return false
	}
	if m.words[0] == anyText {
		return matchSequence(m.words, call, anyText, m.word)
	}
	named := m.word(m.words[0], call[0]) ||
		(!m.narrow() || isSystemProgram(call[0])) && m.word(m.words[0], path.Base(call[0]))
	if !named {
		return false
	}
	// Options may stand before a subcommand, as in "git -C dir push".
	for args := call[1:]; ; {
		if matchSequence(m.words[1:], args, anyText, m.word) {
			return true
		}
		skipped := len(call) - len(args)
		if m.narrow() || len(args) == 0 || skipped > maxLeadingOptions ||
			!strings.HasPrefix(args[0], "-") && !strings.HasPrefix(call[skipped-1], "-") {
			return false
		}
		args = args[1:]
	}
}

const maxLeadingOptions = 32

func (m matcher) word(pattern, word string) bool {
	if pattern, word = m.spell(m.home(pattern)), m.spell(word); !strings.Contains(pattern, anyText) {
		return pattern == m.spell(m.home(word))
	}
	if m.narrow() && (strings.Contains(word, ellipsis) || strings.Contains(word+"/", "../")) {
		return false
	}
	return program.Match(pattern, word, anyText)
}

func isSystemProgram(p string) bool {
	switch path.Dir(p) {
	case "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin":
		return true
	}
	return false
}
