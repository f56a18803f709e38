package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"sayso/bot/bottest"
)

func TestShellSessions(t *testing.T) {
	bin := bottest.Bin(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/sessions",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin)
			env.Setenv("HOME", env.WorkDir)
			return nil
		},
	})
}
