package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// codexConfig is the part of Codex's config.toml that decides whether a hook runs.
type codexConfig struct {
	Features struct{ Hooks *bool }
	Hooks    struct {
		State map[string]struct {
			TrustedHash string `toml:"trusted_hash"`
			Enabled     *bool
		}
	}
}

func (t Target) codexConfigFile() string { return filepath.Join(t.UserDir(), "config.toml") }

func parseCodexConfig(text string) (config codexConfig, err error) {
	err = toml.Unmarshal([]byte(strings.TrimPrefix(text, bom)), &config)
	var decoding *toml.DecodeError
	if errors.As(err, &decoding) {
		line, _ := decoding.Position()
		err = fmt.Errorf("line %d is not valid TOML (%w)", line, err)
	}
	return config, err
}

// trusts reports whether Codex would run the handler.
func (c codexConfig) trusts(t Target, p placed) bool {
	state := c.Hooks.State[trustKey(t, p)]
	return state.TrustedHash == trustHash(p) && (state.Enabled == nil || *state.Enabled)
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

func snakeCase(event string) string { return strings.ToLower(wordStart.ReplaceAllString(event, "_$0")) }

// trustKey is Codex's name for a handler, which goes by its place in the file.
func trustKey(t Target, p placed) string {
	file := t.File()
	if t.Project || t.getenv("CODEX_HOME") != "" {
		file = filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
	}
	return fmt.Sprintf("%s:%s:%d:%d", file, snakeCase(p.event), p.group, p.index)
}

// trustHash is Codex's digest of one of sayso's handlers. Codex does not document it, so Inspect
// also asks Codex itself.
func trustHash(p placed) string {
	entry := map[string]any{"async": false, "command": p.Command, "timeout": p.Timeout, "type": p.Type}
	if p.OnFailure != "" {
		entry["onFailure"] = p.OnFailure
	}
	text, _ := encode(map[string]any{"event_name": snakeCase(p.event), "hooks": []any{entry}}, "", "")
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
}

// planTrust makes Codex trust sayso's handlers as they are after an edit. Other handlers that the
// edit moves take their trust with them; Codex would otherwise skip them without a word.
func planTrust(t Target, before, after []placed) (Edit, error) {
	path := t.codexConfigFile()
	old, err := readIfThere(path)
	if err != nil {
		return Edit{}, err
	}
	config, err := parseCodexConfig(string(old))
	if err != nil {
		return Edit{}, unreadable(path, err)
	}
	ownBefore, othersBefore := splitOwn(before)
	own, others := splitOwn(after)

	moves := map[string]string{} // from old key to new key, or to "" to drop the entry
	for _, p := range slices.Concat(ownBefore, after) {
		moves[trustKey(t, p)] = ""
	}
	for i, p := range othersBefore {
		moves[trustKey(t, p)] = trustKey(t, others[i])
	}
	var added string
	eol := lineEnding(old)
	for _, p := range own {
		if key := trustKey(t, p); config.trusts(t, p) && moves[key] == "" {
			delete(moves, key)
		} else {
			added += eol + stateHeader(key) + eol + `trusted_hash = "` + trustHash(p) + `"` + eol
		}
	}
	var lacking string // a last line without its line break stays so
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		lacking = eol
	}
	text := strings.TrimSuffix(moveStates(string(old)+lacking, moves)+added, lacking)
	if _, err := parseCodexConfig(text); err != nil {
		return Edit{}, unreadable(path, errors.New(`write each entry of hooks.state as a table of its own, [hooks.state."..."]`))
	}
	if text == "" && len(old) > 0 {
		return Edit{Path: path, Old: old, New: emptied(path, "")}, nil
	}
	return Edit{Path: path, Old: old, New: []byte(text)}, nil
}

func splitOwn(all []placed) (own, others []placed) {
	for _, p := range all {
		if p.hook != "" {
			own = append(own, p)
		} else {
			others = append(others, p)
		}
	}
	return own, others
}

func stateHeader(key string) string {
	quoted, _ := encode(key, "", "") // a JSON string is a TOML string
	return "[hooks.state." + quoted + "]"
}

// stateTable matches one table of hooks.state, with the line break that planTrust puts before it.
var stateTable = regexp.MustCompile(`(?m)(?:^\r?\n)?^[ \t]*(\[hooks\.state\..*\]).*\n?(?:[ \t]*\w+[ \t]*=.*\n?)*`)

// moveStates renames or drops tables of hooks.state, and leaves all other text as it is.
func moveStates(text string, moves map[string]string) string {
	var out bytes.Buffer
	done := 0
	for _, at := range stateTable.FindAllStringSubmatchIndex(text, -1) {
		header, _ := parseCodexConfig(text[at[2]:at[3]])
		for key := range header.Hooks.State {
			switch to, moved := moves[key]; {
			case !moved || to == key:
			case to == "":
				out.WriteString(text[done:at[0]])
				done = at[1]
			default:
				out.WriteString(text[done:at[2]] + stateHeader(to))
				done = at[3]
			}
		}
	}
	return out.String() + text[done:]
}
