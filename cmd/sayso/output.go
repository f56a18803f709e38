package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"sayso/channels/card"
)

// How much a table shows unless told otherwise. --json has the rest.
const (
	tableRows = 50
	maxCell   = 100 // characters
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// complain reports an error, if there is one.
func complain(err error) {
	if err != nil {
		text := strings.ReplaceAll(err.Error(), "\n\t", "\n  ") // cobra indents its suggestions so
		fmt.Fprintln(os.Stderr, "sayso:", card.Visible(text))
	}
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON, one object a line")
}

func printJSON[T any](w io.Writer, items ...T) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return out.Flush()
}

// table lays out a list for people.
type table[T any] struct {
	header []string
	row    func(T) []string
	// empty is said when there is nothing to list.
	empty string
}

// print writes the items as a table, or as JSON Lines.
func (t table[T]) print(w io.Writer, items []T, asJSON bool) error {
	switch {
	case asJSON:
		return printJSON(w, items...)
	case len(items) == 0:
		_, err := fmt.Fprintln(w, t.empty)
		return err
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if t.header != nil {
		fmt.Fprintln(out, strings.Join(t.header, "\t"))
	}
	for _, item := range items {
		cells := t.row(item)
		for i, text := range cells {
			cells[i] = cell(text)
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	return out.Flush()
}

// cell keeps an agent's text on its line and in its column.
func cell(text string) string {
	if runes := []rune(text); len(runes) > maxCell {
		text = string(runes[:maxCell]) + "…"
	}
	if text == "" {
		return "-"
	}
	return card.VisibleLine(strings.ReplaceAll(text, "\t", " "))
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
