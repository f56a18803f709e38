package install

import (
	"bytes"
	"testing"
)

func FuzzRewiringKeepsOtherHandlers(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b":null}],"hooks":{"Stop":[{"hooks":[{"command":"x"}]}]}}`))
	f.Add([]byte("{ // c\n\"hooks\": /* d */ {\"BeforeTool\":[ // e\n{\"hooks\":[{\"command\":\"sayso-hook gemini\"}]}]}}"))
	f.Add([]byte(`{"hooks":{"AfterTool":[]},"hooks":{"AfterTool":[],"AfterTool":[7]}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := parseDocument(text)
		if err != nil {
			return
		}
		_, before := splitOwn(d.handlers())
		if err := d.rewire(wires("gemini", "/bin/sayso-hook")); err != nil {
			if !bytes.Contains([]byte(err.Error()), []byte(`"hooks`)) {
				t.Fatal(err)
			}
			return
		}
		if _, after := splitOwn(d.handlers()); len(after) != len(before) {
			t.Fatalf("%d other handlers became %d in %s", len(before), len(after), d.text)
		}
		if err := d.rewire(nil); err != nil || d.installedHook() != "" {
			t.Fatalf("%v in %s", err, d.text)
		}
	})
}
