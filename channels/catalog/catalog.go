// Package catalog holds what the bot says, in each language. A phrase is written in English where it
// is used, and each other language has a table that translates all of them.
package catalog

import (
	"strconv"
	"strings"

	"sayso/channels/card"
)

// Lang is a language. One that has no catalog reads as English.
type Lang string

// The languages.
const (
	English Lang = "en"
	Chinese Lang = "zh"
)

// Phrase is our own words in English, in which {1} to {9} stand for arguments. It is always a
// constant: a test finds every one, and fails unless each language translates it.
type Phrase string

var translations = map[Lang][]map[Phrase]string{
	Chinese: {chineseCards, chineseReplies, chineseJobs, chinesePage},
}

// Words translates a phrase that takes no arguments.
func (l Lang) Words(p Phrase) string {
	for _, table := range translations[l] {
		if words, ok := table[p]; ok {
			return words
		}
	}
	return string(p)
}

// Spans translates a phrase, and puts the arguments in their places.
func (l Lang) Spans(p Phrase, args ...card.Span) []card.Span {
	var spans []card.Span
	for rest := l.Words(p); rest != ""; {
		before, after, _ := strings.Cut(rest, "{")
		if before != "" {
			spans = append(spans, card.Text(before))
		}
		var number string
		number, rest, _ = strings.Cut(after, "}")
		if n, err := strconv.Atoi(number); err == nil && 0 < n && n <= len(args) {
			spans = append(spans, args[n-1])
		}
	}
	return spans
}

// Line is a phrase on a line of its own.
func (l Lang) Line(p Phrase, args ...card.Span) card.Block { return card.Line(l.Spans(p, args...)...) }

// Heading is a line whose own words are bold.
func (l Lang) Heading(p Phrase, args ...card.Span) card.Block {
	line := l.Line(p, args...)
	for i, span := range line.Spans {
		if span.Kind == card.TextSpan {
			line.Spans[i].Kind = card.BoldSpan
		}
	}
	return line
}

// Say is a message of one line.
func (l Lang) Say(p Phrase, args ...card.Span) card.Message { return card.New(l.Line(p, args...)) }

// Count is a number as an argument.
func Count(n int) card.Span { return card.Text(strconv.Itoa(n)) }
