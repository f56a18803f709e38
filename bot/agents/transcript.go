package agents

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"

	"sayso/approvals"
)

// transcriptTail is how far back the record of a command that has just ended is looked for.
const transcriptTail = 256 << 10

// codexResult finds how a command went in Codex's transcript, since its payload does not say.
// It is nil when the record is not there.
func codexResult(transcript, callID string) *approvals.Result {
	lines := bytes.Split(tail(transcript), []byte("\n"))
	for _, line := range slices.Backward(lines) {
		if !bytes.Contains(line, []byte(`"id":"`+callID+`"`)) {
			continue
		}
		var record struct {
			Payload struct {
				Item struct {
					ID   string
					Exit *int `json:"exit_code"`
				}
			}
		}
		if item := &record.Payload.Item; json.Unmarshal(line, &record) == nil && item.ID == callID && item.Exit != nil {
			return &approvals.Result{OK: *item.Exit == 0, Exit: *item.Exit}
		}
	}
	return nil
}

func tail(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	text := make([]byte, min(info.Size(), transcriptTail))
	n, _ := f.ReadAt(text, info.Size()-int64(len(text)))
	return text[:n]
}
