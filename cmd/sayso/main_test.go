package main

import (
	"testing"

	"github.com/spf13/cobra"

	"sayso/bot/bottest"
)

func TestMain(m *testing.M) { bottest.Main(m) }

func TestEveryCommandShowsAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.Hidden && cmd.Example == "" {
			t.Errorf("`%s --help` has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRoot())
}
