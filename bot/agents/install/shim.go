package install

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"

	"sayso/bot/agents"
)

// OpenCode and Pi have no hook commands. Each loads a script, which starts the hook.
//
//go:embed shims
var shims embed.FS

const (
	shimHeader   = "// Written by `sayso install`, which will overwrite any change. `sayso uninstall` removes it.\n"
	shimHookLine = "const HOOK = "
)

func hasShim(agent string) bool { return agent == agents.OpenCode || agent == agents.Pi }

func planShim(t Target, hook string) ([]Edit, error) {
	old, err := readIfThere(t.File())
	if err != nil {
		return nil, err
	}
	if len(old) > 0 && shimHook(old) == "" {
		return nil, fmt.Errorf("%s was not written by sayso; rename it and try again", t.File())
	}
	edit := Edit{Path: t.File(), Old: old}
	if hook != "" {
		edit.New, err = shim(t.Agent, hook)
	}
	return []Edit{edit}, err
}

func shim(agent, hook string) ([]byte, error) {
	path, err := encode(hook, "", "")
	if err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "%s%s%s;\nconst AGENT = %q;\n", shimHeader, shimHookLine, path, agent)
	for _, name := range []string{"hook", agent} {
		part, err := shims.ReadFile("shims/" + name + ".js")
		if err != nil {
			return nil, err
		}
		text = append(append(text, '\n'), part...)
	}
	return text, nil
}

// shimHook is the path of sayso-hook in a shim. It is empty for any other text.
func shimHook(text []byte) (hook string) {
	if _, rest, ok := bytes.Cut(text, []byte("\n"+shimHookLine)); ok {
		_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&hook) // no path, no shim
	}
	return hook
}
