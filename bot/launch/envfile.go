package launch

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// envEntry is a blank line, a comment, or a name with a single-quoted, double-quoted or bare value.
	envEntry = regexp.MustCompile(`\A[ \t]*(?:#.*|(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=` +
		`(?:[ \t]*'([^']*)'|[ \t]*"((?s:[^"\\]|\\.)*)"|(?:[ \t]*([^\s'"].*?))??)(?:[ \t]+#.*)?)?[ \t]*(?:\n|\z)`)
	inBare   = regexp.MustCompile(`\\\$|\$(?:\{\w+\}|\w*)`)
	inQuotes = regexp.MustCompile(`\\["\\n]|` + inBare.String())
)

// parseEnvFile reads NAME=value lines. A "$" outside single quotes must name a variable of an earlier
// line or of outer: the usual dotenv readers drop any other, and so cut passwords short. Errors quote nothing.
func parseEnvFile(raw []byte, outer environment) (environment, error) {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	variables := environment{}
	for line, room := 1, maxEnvFile; text != ""; {
		entry := envEntry.FindStringSubmatch(text)
		if entry == nil || strings.Contains(entry[0], "\x00") {
			return nil, fmt.Errorf("line %d is not NAME=value; look for a missing =, a space in the name or an open quote", line)
		}
		name, literal, quoted, bare := entry[1], entry[2], entry[3], entry[4]
		special, known := inBare, true
		if quoted != "" {
			special = inQuotes
		}
		value := literal + special.ReplaceAllStringFunc(quoted+bare, func(match string) string {
			if match[0] == '\\' {
				return strings.Replace(match[1:], "n", "\n", 1)
			}
			named := strings.Trim(match, "${}")
			value := cmp.Or(variables[named], outer[named])
			if known, room = known && value != "", room-len(value); room < 0 {
				return ""
			}
			return value
		})
		switch {
		case !known:
			return nil, fmt.Errorf("line %d has a $ that names no variable with a value; for the sign itself, put the value in single quotes", line)
		case room < 0:
			return nil, fmt.Errorf("line %d takes the values over the limit of 1 MiB", line)
		case name != "":
			variables[name] = value
		}
		line, text = line+strings.Count(entry[0], "\n"), text[len(entry[0]):]
	}
	return variables, nil
}
