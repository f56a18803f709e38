package main

import (
	"strings"
	"testing"

	"sayso/bot/bottest"
)

func TestTheDemoDoesTheMainJob(t *testing.T) {
	for input, fate := range map[string]string{"once\n": "is gone", "y\r\n": "is gone", "no\n": "is still there", "": "is still there"} {
		t.Run("answering "+input, func(t *testing.T) {
			t.Parallel()
			box := bottest.New(t)
			cmd := box.Command("sayso", "demo")
			cmd.Stdin = strings.NewReader(input)
			box.Launch(cmd).Wait().Want(0, "main.c", "The folder build "+fate, "wipe.folder", "cleanup: blocked", "The folder reports is still there")
			if box.Exists(box.Paths.Database()) {
				t.Error("the demo touched the user's own folder")
			}
		})
	}
}
