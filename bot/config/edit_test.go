package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sayso/bot/config"
)

func TestSetChangesOneKeyAndKeepsTheRest(t *testing.T) {
	const line = "api_url = 'https://new.example'\n"
	for before, want := range map[string]string{
		"":                                    "[slack]\n" + line,
		"# [slack]\nmode = 'off'":             "# [slack]\nmode = 'off'\n\n[slack]\n" + line,
		"\ufeff[slack] # ours\r\n[web]\r\n":   "[slack] # ours\n" + line + "[web]\n",
		"[slack]\napi_url = 'https://a.b'\n#": "[slack]\n" + line + "#\n",
	} {
		path, link := filepath.Join(t.TempDir(), "real.toml"), filepath.Join(t.TempDir(), "config.toml")
		if err := errors.Join(os.WriteFile(path, []byte(before), 0o600), os.Symlink(path, link)); err != nil {
			t.Fatal(err)
		}
		err := config.Set(link, "slack", "api_url", "https://new.example")
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%q became %q, %v; want %q", before, got, err, want)
		}
	}
}

func TestSetLeavesAFileThatItWouldBreak(t *testing.T) {
	for _, c := range []struct{ before, id, want string }{
		{"slack = { channel = 'C1' }\n", "U1", "under [slack] yourself"},
		{"[slack]\napprovers = [\n'U2',\n]\n", "U1", "under [slack] yourself"},
		{"", "ann\"\nmode = 'off'", "approvers"},
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(c.before), 0o600); err != nil {
			t.Fatal(err)
		}
		err := config.Set(path, "slack", "approvers", []string{c.id})
		if got, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), c.want) || string(got) != c.before {
			t.Errorf("%q became %q, %v", c.before, got, err)
		}
	}
}
