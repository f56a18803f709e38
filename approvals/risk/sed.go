package risk

import (
	"iter"
	"strings"

	"sayso/approvals/risk/word"
)

// sedEffects yields the commands of a sed script that reach beyond its input (w, r and e), each with its operand.
func sedEffects(script string) iter.Seq2[byte, string] {
	return func(yield func(byte, string) bool) {
		for rest := script; rest != ""; {
			verb := rest[0]
			rest = rest[1:]
			switch verb {
			case '/':
				rest = afterDelimiter(rest, '/')
			case 's', 'y', '\\':
				if rest == "" {
					return
				}
				delimiter := rest[0]
				if rest = afterDelimiter(rest[1:], delimiter); verb != '\\' {
					rest = strings.TrimLeft(afterDelimiter(rest, delimiter), "gpiImM0123456789")
				}
			case 'a', 'i', 'c', '#':
				rest = afterDelimiter(rest, '\n')
			case 'b', 't', 'T', ':':
				rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != ';' && r != '\n' })
			case 'w', 'W', 'r', 'R', 'e':
				var operand string
				operand, rest, _ = strings.Cut(rest, "\n")
				if operand = strings.TrimSpace(operand); verb == 'e' && strings.Trim(operand, "gp;}") == "" {
					operand = word.Unknown // it runs the line itself
				}
				if !yield(verb, operand) {
					return
				}
			}
		}
	}
}

func afterDelimiter(text string, delimiter byte) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[i+1:]
		case '\\':
			i++
		}
	}
	return ""
}
