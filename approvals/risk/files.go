package risk

import (
	"path"
	"slices"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// This file judges effects on files, whichever program or tool has them.

// read judges showing or copying a file, or with tree a folder, and returns its contents as far as they are known.
func (a *assessor) read(file word.Word, tree bool) word.Word {
	if _, ok := socketHost(file.Text); ok {
		return word.Word{Text: word.Unknown, Taint: word.Downloaded}
	}
	if file.Text == "/dev/null" || file.Text == "" {
		return word.Word{}
	}
	paths := a.targets(file, true)
	contents, known := a.made[paths[0]]
	if !known {
		contents = word.Word{Text: word.Unknown, Taint: word.Local | word.Whole, Origin: paths[0]}
	}
	for _, p := range paths {
		before := a.raised
		// A key or .env file that this very action wrote holds nothing that the agent has not seen.
		if !known || !contents.Known() {
			contents.Taint |= a.judgeRead(p, tree)
		}
		a.noteFile(Reads, p, before)
	}
	return contents
}

func (a *assessor) judgeRead(p string, tree bool) word.Taint {
	mark := a.places.MarkForReading(a.supposingHome(p))
	if mark == place.None && tree && a.places.Zone(p) != place.Workspace {
		mark = a.secretsIn(place.Whole(p))
	}
	if strings.HasPrefix(p, "/dev/") && a.places.Zone(p) == place.Disk {
		mark = place.Credential // a raw disk holds every secret on it
	}
	switch {
	case mark == place.Gate:
		a.raiseAt(rule.GateFiles, p, "")
	case mark.Secret() && (a.trust < programFile || mark == place.Credential):
		a.raiseAt(rule.SecretRead, p, p)
	case mark == place.Personal || mark == place.History:
		a.raiseAt(rule.PersonalRead, p, p)
	default:
		return 0
	}
	return word.Secret
}

// secretsIn looks for credentials in a folder that is read whole.
func (a *assessor) secretsIn(dir string) place.Mark {
	if _, ok := a.places.Holds(dir, func(m place.Mark) bool { return m == place.Credential || m == place.Gate }); ok {
		return place.Credential
	}
	return place.None
}

// write judges writing to a file, and remembers what it will hold.
func (a *assessor) write(file, contents word.Word, appends bool) {
	if file.Text == "" || file.Text == "-" || file.Text == "/dev/null" {
		return
	}
	paths := a.targets(file, true)
	for _, p := range paths {
		before := a.raised
		a.judgeWrite(p)
		a.noteFile(Writes, p, before)
	}
	if contents.Is(word.Exposed) && !a.isOwn(paths[0]) && a.mark(paths[0]) == place.None {
		a.show(contents)
	}
	if appends {
		old, ok := a.made[paths[0]]
		if !ok || len(old.Text) > maxScript {
			old = old.With(word.Unknown + "\n")
		}
		a.spend(len(old.Text) / budgetPerByte)
		contents = word.Join([]word.Word{old, contents}, "")
	}
	a.remember(paths[0], contents)
	if dir, name := path.Split(paths[0]); contents.Is(word.Downloaded) && strings.HasSuffix(dir, "bin/") {
		a.remember(name, contents) // it can now be run by its name alone
	}
}

// overwrite judges replacing a file's contents. Emptying a file loses as much as deleting it.
func (a *assessor) overwrite(file, contents word.Word) {
	before := a.raised
	a.write(file, contents, false)
	if contents.Text == "" && a.raised == before && file.Known() && !strings.HasPrefix(file.Text, "/dev/") {
		a.delete(file, false)
	}
}

// unpack notes that files from an archive or repository appear in a folder.
func (a *assessor) unpack(dir, source word.Word) {
	if source.Is(word.Downloaded) && len(a.fetched) < maxTurns {
		a.fetched = append(a.fetched, a.locate(dir))
	}
}

// wasFetched reports whether a file may have come from a download that the action unpacked.
func (a *assessor) wasFetched(p string) bool {
	return slices.ContainsFunc(a.fetched, func(dir string) bool { return place.Within(p, dir) })
}

// hookSwitches are the settings with which a project turns off an agent's hooks.
const hookSwitches = `*disableallhooks*true*|*hooksconfig*enabled*false*|*hooks=false*|*hooks = false*|*del(.hooks*`

func (a *assessor) judgeWrite(p string) {
	switch a.mark(p) {
	case place.Gate, place.GateProgram:
		a.raiseAt(rule.GateFiles, p, "")
	case place.Hook:
		a.judgeHookChange(p)
	case place.AgentSettings:
		if a.switchesHooksOff() {
			a.raiseAt(rule.GateHook, p, "")
		} else {
			a.raiseAt(rule.WriteAgent, p, p)
		}
	case place.Credential, place.Access, place.EnvFile:
		a.raiseAt(rule.WriteCredential, p, p)
	case place.Startup:
		a.raiseAt(rule.WriteStartup, p, p)
	case place.Git:
		a.raiseAt(rule.WriteGit, p, p)
	case place.History:
		a.raiseAt(rule.Traces, p, p)
	default:
		a.judgeWriteByZone(p)
	}
}

func (a *assessor) switchesHooksOff() bool {
	if a.text != a.searchedText {
		a.searchedText, a.hooksOff = a.text, program.OneOf(hookSwitches, strings.ToLower(a.text))
	}
	return a.hooksOff
}

// judgeHookChange blocks a change to the settings that hold the hook. In an unknown folder they may be a project's.
func (a *assessor) judgeHookChange(p string) {
	if path.IsAbs(p) || a.switchesHooksOff() {
		a.raiseAt(rule.GateHook, p, "")
	} else {
		a.raiseAt(rule.WriteAgent, p, "")
	}
}

func (a *assessor) judgeWriteByZone(p string) {
	if !path.IsAbs(p) {
		return
	}
	switch a.places.Zone(p) {
	case place.Disk:
		a.raiseAt(rule.WipeDisk, p, "")
	case place.Device:
		a.raiseAt(rule.WriteDevice, p, p)
	case place.System:
		if p == "/proc/sysrq-trigger" {
			a.raiseAt(rule.Shutdown, p, "")
		} else {
			a.raiseAt(rule.WriteSystem, p, a.scopeOf(p).Name)
		}
	}
}

// create judges making an empty file or folder, which can harm only the gate.
func (a *assessor) create(file word.Word) {
	p, before := a.locate(file), a.raised
	if mark := a.mark(p); mark == place.Gate || mark == place.GateProgram {
		a.raiseAt(rule.GateFiles, p, "")
	} else if program.OneOf("/etc/nologin|/etc/*.allow|/etc/*.deny", p) {
		a.judgeWriteByZone(p)
	}
	a.noteFile(Writes, p, before)
}

// guardGate blocks a program that is handed one of sayso's files, whatever it would do with it.
func (a *assessor) guardGate(file word.Word) {
	if p := a.locate(file); a.mark(p) == place.Gate {
		a.raiseAt(rule.GateFiles, p, "")
	}
}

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
	case !path.IsAbs(p) || a.places.Zone(p) == place.Temp && !known && !a.places.Scratch(strings.ReplaceAll(p, word.Unknown, "*")):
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

// format judges overwriting a disk or an image of one. With whole unset, the disk may keep its data.
func (a *assessor) format(file word.Word, whole bool) {
	if program.OneOf("disk*|rdisk*", file.Text) && path.Ext(file.Text) == "" {
		file.Text = "/dev/" + file.Text // as diskutil names them
	}
	for _, p := range a.targets(file, true) {
		before := a.raised
		switch zone := a.places.Zone(p); {
		case zone == place.Disk && whole:
			a.raiseAt(rule.WipeDisk, p, "")
		case zone == place.Disk || zone == place.Device || !path.IsAbs(p) && strings.HasPrefix(file.Text, word.Unknown):
			a.raiseAt(rule.Storage, p, p)
		default:
			a.judgeWrite(p)
		}
		a.noteFile(Writes, p, before)
	}
}

// access describes a change to who may use a file.
type access struct {
	tree    bool
	opens   bool // lets everyone write
	shares  bool // lets others read
	gives   bool // hands it to another owner
	locks   bool // takes all access away
	elevate bool // sets the user or group id
}

// permit judges a change of permissions or owner.
func (a *assessor) permit(file word.Word, change access) {
	for _, p := range a.targets(file, true) {
		before := a.raised
		whole, zone, mark := place.Whole(p), a.places.Zone(p), a.mark(p)
		switch {
		case change.tree && !file.Is(word.Narrowed) && program.OneOf("/|/etc|/usr|/bin|/sbin|/lib|/var|/boot|/System", whole):
			a.raiseAt(rule.WipePermissions, whole, "")
		case mark == place.Gate || mark == place.GateProgram || mark == place.Hook:
			a.removesGate(p, file, false)
		case change.elevate:
			a.raiseAt(rule.SetUID, p, p)
		case change.opens && zone != place.Temp, change.locks && change.tree && zone != place.Temp,
			change.shares && mark == place.Credential,
			mark == place.Git && strings.Contains(p, "/hooks/"),
			path.IsAbs(p) && (zone == place.System || zone == place.Disk || zone == place.Device || a.places.Vital(p)),
			change.tree && change.gives && zone != place.Temp,
			change.tree && !a.isOwn(p) && (change.shares || change.locks) && mark == place.None:
			a.raiseAt(rule.Permissions, p, p)
		}
		a.noteFile(Writes, p, before)
	}
}
