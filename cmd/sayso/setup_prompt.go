package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/peterh/liner"

	"sayso/channels/card"
)

var errInterrupted = errors.New("interrupted")

// option is one answer to a question, given by its name or its number.
type option struct{ name, about string }

// colourful reports whether standard output may be given colours and styles.
func colourful() bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && isTerminal(os.Stdout)
}

func bold(text string) string {
	if !colourful() {
		return text
	}
	return "\x1b[1m" + text + "\x1b[0m"
}

// prompt reads a line in lower case, with editing, and completion of the words. The library is liner
// because it does nothing until it is called: every `sayso run` would pay for a form library's start-up.
func prompt(ctx context.Context, question string, words []string) (string, error) {
	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetCompleter(func(start string) []string {
		return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, start) })
	})
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := editor.Prompt(question); err == nil {
			typed <- line
		}
	}()
	select {
	case line, ok := <-typed:
		if ok {
			return strings.ToLower(strings.TrimSpace(line)), nil
		}
	case <-ctx.Done():
	}
	return "", errInterrupted
}

func confirm(ctx context.Context, question string, usual bool) (bool, error) {
	hint := " [y/N] "
	if usual {
		hint = " [Y/n] "
	}
	for {
		switch answer, err := prompt(ctx, question+hint, nil); {
		case err != nil:
			return false, err
		case answer == "":
			return usual, nil
		case answer == "y", answer == "yes":
			return true, nil
		case answer == "n", answer == "no":
			return false, nil
		}
		fmt.Println("Type y or n.")
	}
}

// listOptions prints a numbered menu, and returns the names in it.
func listOptions(options []option) (names []string) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for i, o := range options {
		fmt.Fprintf(out, "  %d\t%s\t%s\n", i+1, o.name, card.VisibleLine(o.about))
		names = append(names, o.name)
	}
	_ = out.Flush() // a terminal that is gone fails the prompt too
	return names
}

// optionNamed returns the name that a word or a number stands for, or "".
func optionNamed(names []string, word string) string {
	if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= len(names) {
		return names[n-1]
	}
	if slices.Contains(names, word) {
		return word
	}
	return ""
}

func chooseOne(ctx context.Context, question, usual string, options []option) (string, error) {
	names := listOptions(options)
	for {
		answer, err := prompt(ctx, question+" ["+usual+"] ", names)
		if err != nil || answer == "" {
			return usual, err
		}
		if name := optionNamed(names, answer); name != "" {
			return name, nil
		}
		fmt.Printf("Type a number from 1 to %d, or a name, or just Enter for %s.\n", len(names), usual)
	}
}

func chooseSome(ctx context.Context, question string, options []option) ([]string, error) {
	names := listOptions(options)
	for {
		answer, err := prompt(ctx, question+" Numbers, all or none [all] ", names)
		switch {
		case err != nil, answer == "none":
			return nil, err
		case answer == "", answer == "all":
			return names, nil
		}
		var chosen []string
		for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
			chosen = append(chosen, optionNamed(names, word))
		}
		if slices.Sort(chosen); len(chosen) > 0 && chosen[0] != "" {
			return slices.Compact(chosen), nil
		}
		fmt.Printf("Type numbers from 1 to %d with spaces between them, or all, or none.\n", len(names))
	}
}
