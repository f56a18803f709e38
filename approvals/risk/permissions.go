package risk

import (
	"path"
	"strconv"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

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

func (a *assessor) chmod(c *call) {
	files := c.pick("all")
	var change access
	switch {
	case c.Has("--reference"):
		change.shares = true
	case c.Has("-x|-w|-r") || len(files) == 0:
		// A mode such as -x looks like an option.
		change.locks = c.Has("-r")
	default:
		change, files = readMode(files[0].Text), files[1:]
	}
	change.tree = c.Has("-R|--recursive")
	for _, file := range files {
		a.permit(file, change)
	}
}

func readMode(mode string) (change access) {
	if bits, err := strconv.ParseUint(mode, 8, 16); err == nil {
		sticky := bits&0o1000 != 0
		return access{opens: bits&0o002 != 0 && !sticky, shares: bits&0o044 != 0, locks: bits&0o700 == 0, elevate: bits&0o4000 != 0 || bits&0o2000 != 0 && bits&0o020 == 0}
	}
	for clause := range strings.SplitSeq(mode, ",") {
		i := strings.IndexAny(clause, "+-=")
		if i < 0 {
			continue
		}
		who, rights := clause[:i], clause[i+1:]
		if clause[i] == '-' || rights == "" {
			change.locks = change.locks || strings.ContainsAny(who, "ua") && (rights == "" || strings.Contains(rights, "r"))
			continue
		}
		change.opens = change.opens || strings.ContainsAny(who, "oa") && strings.Contains(rights, "w")
		change.shares = change.shares || who != "u" && strings.ContainsAny(rights, "rw")
		change.elevate = change.elevate || strings.Contains(rights, "s")
	}
	return change
}

func (a *assessor) chown(c *call) {
	selection := "2.."
	if c.name == "setfacl" || c.Has("--reference") {
		selection = "all"
	}
	owner, _, _ := strings.Cut(c.Word(0), ":")
	ownsAlready := owner == path.Base(a.home()) || strings.Contains(owner, word.Unknown)
	change := access{tree: c.Has("-R|--recursive"), shares: true, gives: !ownsAlready}
	for _, file := range c.pick(selection) {
		a.permit(file, change)
	}
}
