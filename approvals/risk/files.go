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

// This file judges reading and writing files, whichever program or tool does it.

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
	case mark.Secret() && mark == a.unseen && a.isOwn(p):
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
	if contents.Is(word.Exposed) && (contents.Is(word.Environment) || !a.isOwn(paths[0])) && a.mark(paths[0]) == place.None {
		a.show(contents)
	}
	if appends {
		contents = a.appended(paths[0], contents)
	}
	a.remember(paths[0], contents)
	if dir, name := path.Split(paths[0]); contents.Is(word.Downloaded) && strings.HasSuffix(dir, "bin/") {
		a.remember(name, contents) // it can now be run by its name alone
	}
}

// appended gives what a file holds once more is added to it. A buffer for each file keeps many appends linear.
func (a *assessor) appended(p string, more word.Word) word.Word {
	old, ok := a.made[p]
	if !ok {
		old.Text = word.Unknown + "\n"
	}
	buffer := a.buffers[p]
	if buffer == nil || buffer.String() != old.Text {
		if a.buffers == nil {
			a.buffers = map[string]*strings.Builder{}
		}
		buffer = new(strings.Builder)
		a.buffers[p] = buffer
		a.spend(len(old.Text))
		buffer.WriteString(old.Text)
	}
	a.spend(len(more.Text))
	buffer.WriteString(more.Text)
	old.Absorb(more)
	return old.With(buffer.String())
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
const hookSwitches = `*disableallhooks*true*|*hooksconfig*enabled*false*|*hooks=false*|*del(.hooks*`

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
		squeezed := strings.NewReplacer(" ", "", "\t", "").Replace(strings.ToLower(a.text))
		a.searchedText, a.hooksOff = a.text, program.OneOf(hookSwitches, squeezed)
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
	} else if program.OneOf("/etc/nologin|/etc/*.allow|/etc/*.deny|/etc/ld.so.preload|/etc/sudoers.d/*|/etc/cron*/*", p) {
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
