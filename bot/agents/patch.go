package agents

import (
	"strings"

	"sayso/approvals/action"
)

// parsePatch reads the apply_patch format of Codex and OpenCode. Both forgive blanks around a
// header, so every line that could be one counts as one: a file too many is safer than one too few.
func parsePatch(text string) []action.Change {
	var changes []action.Change
	var body strings.Builder
	flush := func() {
		if len(changes) > 0 {
			changes[len(changes)-1].New = body.String()
		}
		body.Reset()
	}
	for line := range strings.Lines(text) {
		marker, path, _ := strings.Cut(strings.Trim(strings.TrimSpace(line), "\ufeff"), ":")
		path = strings.TrimSpace(path)
		last := len(changes) - 1
		switch op := patchOp(marker); {
		case op != "":
			flush()
			changes = append(changes, action.Change{Op: op, Path: path})
		case last < 0 || marker == "*** End Patch":
		case marker == "*** Move to" && changes[last].MoveTo == "":
			changes[last].MoveTo = path
		case changes[last].Op == action.Write:
			body.WriteString(strings.TrimPrefix(line, "+"))
		default:
			body.WriteString(line)
		}
	}
	flush()
	return changes
}

func patchOp(marker string) action.Op {
	switch marker {
	case "*** Add File":
		return action.Write
	case "*** Update File":
		return action.Patch
	case "*** Delete File":
		return action.Delete
	}
	return ""
}
