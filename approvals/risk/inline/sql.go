package inline

import (
	"iter"
	"slices"
	"strings"
)

// Harm is what a statement of SQL can do.
type Harm uint8

// The harms.
const (
	Destroys    Harm = iota + 1 // drops, empties or overwrites data wholesale
	Administers                 // changes access or the server itself
	RunsShell                   // Text is a shell command
)

// Statement is a statement of SQL that can do harm.
type Statement struct {
	Harm Harm
	Text string
}

// ReadSQL returns the statements that can do harm. Comments and string literals are not code.
func ReadSQL(script string) []Statement {
	var harmful []Statement
	// Dialects disagree on whether a backslash ends a string early, so a text that has one is read both ways.
	for _, backslashEscapes := range [...]bool{false, true} {
		for text, words := range statements(script, backslashEscapes) {
			if command, ok := shellEscape(text); ok {
				harmful = append(harmful, Statement{RunsShell, command})
			} else if harm := judge(words); harm != 0 {
				harmful = append(harmful, Statement{harm, text})
			}
		}
		if !strings.Contains(script, `\'`) {
			break
		}
	}
	return harmful
}

func shellEscape(statement string) (string, bool) {
	for _, prefix := range [...]string{`\!`, ".shell ", ".system ", "system ", "!"} {
		if command, ok := strings.CutPrefix(statement, prefix); ok {
			return command, true
		}
	}
	return "", false
}

// statements yields each statement with its words in lower case. A client's own command ends with its line.
func statements(script string, backslashEscapes bool) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		var words []string
		start := 0
		for i := 0; i <= len(script); {
			if len(words) == 0 {
				start = i
			}
			if i == len(script) || script[i] == ';' || script[i] == '\n' && len(words) > 0 && strings.Contains(`\.!`, words[0]) {
				if len(words) > 0 && !yield(strings.TrimSpace(script[start:i]), words) {
					return
				}
				words, i = words[:0], i+1
				continue
			}
			token, size := sqlToken(script[i:], backslashEscapes)
			if i += size; token != "" {
				words = append(words, token)
			}
		}
	}
}

// sqlToken returns the first token of the text, or "" for a blank or comment, and its size.
func sqlToken(text string, backslashEscapes bool) (string, int) {
	switch c := text[0]; {
	case c <= ' ':
		return "", 1
	case strings.HasPrefix(text, "--"):
		line, _, _ := strings.Cut(text, "\n")
		return "", len(line)
	case strings.HasPrefix(text, "/*!"): // MySQL runs what is in such a comment
		return "", len(text) - len(strings.TrimLeft(text[3:], "0123456789"))
	case strings.HasPrefix(text, "/*"):
		_, after, _ := strings.Cut(text[2:], "*/")
		return "", len(text) - len(after)
	case c == '\'' || c == '"' || c == '`':
		i := 1
		for ; i < len(text) && text[i] != c; i++ {
			if text[i] == '\\' && backslashEscapes {
				i++
			}
		}
		i = min(i+1, len(text))
		return text[:i], i
	case isNameByte(c):
		i := 1
		for i < len(text) && isNameByte(text[i]) {
			i++
		}
		return strings.ToLower(text[:i]), i
	}
	return text[:1], 1
}

func judge(words []string) Harm {
	// These only lead up to the statement that counts.
	if among("with|do|begin|if|explain", words[0]) && (words[0] != "explain" || slices.Contains(words, "analyze")) {
		if i := slices.IndexFunc(words, func(w string) bool { return among("delete|update|drop|truncate", w) }); i > 0 && !among("for|do", words[i-1]) {
			words = words[i:]
		}
	}
	second := ""
	if len(words) > 1 {
		second = words[1]
	}
	has := func(names string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return among(names, w) })
	}
	switch words[0] {
	case "drop":
		if among("user|role", second) {
			return Administers
		} else if second != "" && !among("temporary|temp|prepare", second) {
			return Destroys
		}
	case "truncate":
		return Destroys
	case "delete", "update":
		if second != "" && !limited(words) {
			return Destroys
		}
	case "alter":
		if among("user|role|system", second) {
			return Administers
		} else if i := slices.Index(words, "drop"); i > 0 && i+1 < len(words) && !among("default|not", words[i+1]) || has("truncate") {
			return Destroys
		}
	case "match":
		if has("delete") && !has("where") {
			return Destroys
		}
	case "grant", "revoke", "shutdown", "kill", "purge":
		return Administers
	case "create":
		if among("user|role", second) && has("superuser") {
			return Administers
		}
	case "set", "reset":
		if among("global|persist|password|master|slave|replica", second) {
			return Administers
		}
	}
	if has("pg_terminate_backend|pg_drop_replication_slot|pg_read_file|load_file|outfile|dumpfile|xp_cmdshell|lo_export") || among(`copy|\`, words[0]) && has("program") {
		return Administers
	}
	return 0
}

// limited reports whether a statement has a WHERE that can leave some rows out.
func limited(words []string) bool {
	i := slices.Index(words, "where")
	if i < 0 {
		return false
	}
	always := func(c []string) bool {
		if j := slices.IndexFunc(c, func(w string) bool { return among("returning|order|)", w) }); j >= 0 {
			c = c[:j]
		}
		return len(c) == 1 && among("true|1", c[0]) || len(c) == 3 && c[1] == "=" && c[0] == c[2]
	}
	for condition := words[i+1:]; ; {
		j := slices.Index(condition, "or")
		if j < 0 {
			return !always(condition)
		}
		if always(condition[:j]) {
			return false
		}
		condition = condition[j+1:]
	}
}
