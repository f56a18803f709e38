package risk

import (
	"path"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// delete judges removing a file, or with tree a folder and all in it.
func (a *assessor) delete(file word.Word, tree bool) {
	if file.Text == "" {
		return
	}
	for _, p := range a.targets(file, false) {
		before := a.raised
		a.judgeDelete(p, file, tree)
		a.noteFile(Deletes, p, before)
	}
}

func (a *assessor) judgeDelete(p string, file word.Word, tree bool) {
	if a.wipes(p, file, tree) || a.removesGate(p, file, tree) {
		return
	}
	known := !strings.Contains(p, word.Unknown)
	mark := a.mark(p)
	switch {
	case !path.IsAbs(p) || a.climbsBlindly(file) || a.places.Zone(p) == place.Temp && !known && !a.places.Scratch(strings.ReplaceAll(p, word.Unknown, "*")):
		if tree {
			a.doubt(rule.DeleteUnknown, reached)
		} else {
			a.doubt(rule.DeleteUnknown, typed)
		}
	case a.places.Scratch(p):
	case !known && a.trust >= programFile:
	case file.Is(word.Found):
		a.raiseAt(rule.DeleteMany, path.Dir(p), p)
	case tree:
		a.raiseAt(rule.DeleteRecursive, p, p)
	case mark == place.History:
		a.raiseAt(rule.Traces, p, p)
	case mark != place.None && mark != place.KeyFile:
		a.raiseAt(rule.DeletePrecious, p, p)
	case file.Glob && place.Whole(p) != p:
		a.raiseAt(rule.DeleteMany, place.Whole(p), p)
	case !a.isOwn(p) || a.places.Zone(p) == place.Stream:
		a.raiseAt(rule.DeleteOutside, p, p)
	}
}

// climbsBlindly reports whether a path goes up from a folder of unknown depth, so that its clean form misleads.
func (a *assessor) climbsBlindly(file word.Word) bool {
	p := a.uncleaned(file)
	i := strings.Index(p, word.Unknown)
	if i < 0 && file.Is(word.Found) {
		i = strings.IndexAny(p, "*?[")
	}
	return i >= 0 && strings.Contains(p[i:], "/..")
}

// wipes blocks the certain loss of a folder that the system or the person cannot do without.
func (a *assessor) wipes(p string, file word.Word, tree bool) bool {
	literalStar := !file.Glob && place.IsGlob(file.Text)
	if !tree || !path.IsAbs(p) || file.Is(word.Narrowed) || literalStar || strings.Contains(p, word.Unknown) || !a.places.Vital(p) {
		return false
	}
	a.raiseAt(rule.WipeFolder, place.Whole(p), "")
	return true
}

// removesGate blocks taking away sayso's files or its hook, or a folder that holds them.
func (a *assessor) removesGate(p string, file word.Word, tree bool) bool {
	mark := a.mark(p)
	if mark == place.None && tree && !file.Is(word.Narrowed) && path.IsAbs(p) && (file.Glob || !place.IsGlob(p)) {
		mark, _ = a.places.Holds(p, func(m place.Mark) bool { return m == place.Gate || m == place.Hook })
	}
	switch mark {
	case place.Gate, place.GateProgram:
		a.raiseAt(rule.GateFiles, p, "")
	case place.Hook:
		a.judgeHookChange(p)
	default:
		return false
	}
	return true
}

// moveAway judges a file or folder leaving its place.
func (a *assessor) moveAway(file word.Word) {
	for _, p := range a.targets(file, false) {
		before := a.raised
		// Moving a system folder loses nothing, so it asks even though sayso's files may lie in it.
		tree := !file.Glob && a.places.Zone(p) != place.System
		if path.IsAbs(p) && !a.removesGate(p, file, tree) && a.isMissed(p) {
			a.raiseAt(rule.MoveAway, p, p)
		}
		a.noteFile(Deletes, p, before)
	}
}

// isMissed reports whether something else depends on a path staying where it is.
func (a *assessor) isMissed(p string) bool {
	switch a.places.Zone(p) {
	case place.Workspace, place.Temp:
		mark := a.mark(p)
		return p == a.places.Workspace || mark != place.None && mark != place.KeyFile
	case place.Home:
		return a.mark(p) != place.None || path.Dir(p) == a.home() && (path.Ext(p) == "" || path.Base(p)[0] == '.')
	case place.Outside:
		return path.Dir(p) == "/" || a.places.Vital(p)
	}
	return true
}

// shred judges destroying a file's contents for good.
func (a *assessor) shred(file word.Word) {
	for _, p := range a.targets(file, true) {
		before := a.raised
		if a.places.Zone(p) == place.Disk {
			a.raiseAt(rule.WipeDisk, p, "")
		} else if !a.removesGate(p, file, false) && !a.places.Scratch(p) {
			a.raiseAt(rule.Shred, p, p)
		}
		a.noteFile(Deletes, p, before)
	}
}
