package risk

import (
	"path"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// signalling is what kill, pkill or killall is told to do.
type signalling struct {
	signal  string // in upper case and without "SIG"
	victims []word.Word
	broad   bool // it picks by user or terminal, or all that do not match
	lists   bool
}

func readSignalling(c *call) (s signalling) {
	byName := c.name != "kill"
	for i := 0; i < len(c.words); i++ {
		switch text := c.words[i].Text; {
		case text == "--":
			s.victims, i = append(s.victims, c.words[i+1:]...), len(c.words)
		case !strings.HasPrefix(text, "-") || !byName && (s.signal != "" || len(s.victims) > 0 || text == "-1" && len(c.words) == 1):
			s.victims = append(s.victims, c.words[i])
		case program.OneOf("-l|-L|--list|--table|-V", text):
			s.lists = true
		case i+1 < len(c.words) && (text == "--signal" || text == "-s" && c.name != "pkill" || text == "-n" && !byName):
			i++
			s.signal = c.words[i].Text
		case byName && program.OneOf("-u|-U|-G|-t|--user|--uid|--euid", text):
			s.broad = true
			i++
		case byName && program.OneOf("-P|-F|-g|-s|--parent|--pidfile", text):
			i++
		case byName && text == "-v" && c.name == "pkill":
			s.victims = append(s.victims, word.Of("."))
		case len(text) > 2 && text[1] != '-' && !byName, text == strings.ToUpper(text), program.OneOf("--signal=*|-kill|-sigkill", text):
			s.signal = strings.TrimPrefix(text[1:], "-signal=")
		}
	}
	s.signal = strings.TrimPrefix(strings.ToUpper(s.signal), "SIG")
	return s
}

// sharedProcesses are those that others depend on, or that many unrelated programs run as.
const sharedProcesses = "ssh|sshd|systemd*|init|launchd|dbus*|cron*|docker*|containerd|kubelet|postgres*|mysql*|mariadb*|mongod|redis*|" +
	"nginx|apache2|httpd|haproxy|xorg|windowserver|loginwindow|finder|dock|gnome-*|networkmanager|auditd|*syslog*|bash|zsh|sh|tmux|node|python|python3|java|ruby|" +
	"chrome|google chrome|firefox|code|claude|codex|gemini|falcon*|osquery*"

func (a *assessor) kill(c *call) {
	s := readSignalling(c)
	if s.lists || s.signal == "0" {
		return
	}
	if s.broad && len(s.victims) == 0 {
		a.raiseCall(rule.KillBroad, c)
	}
	for _, victim := range s.victims {
		before, name := a.raised, strings.ToLower(cut(victim.Text, maxTarget))
		byName := c.name != "kill"
		switch {
		case !byName && (name == "-1" || name == "1" && s.signal != "HUP"):
			a.raise(rule.KillEverything, "", "")
		case byName && namesGate(name), !byName && !victim.Known() && victim.Text != ownJob && a.soughtGate:
			a.raise(rule.GateStop, "", "")
		case strings.HasPrefix(name, "%"):
		case s.signal == "9" || s.signal == "KILL":
			a.raise(rule.ForceKill, victim.Text, a.onHost(victim.Text))
		case byName && (len(strings.Trim(name, ".*^$+")) < 2 || !victim.Known() || program.OneOf(sharedProcesses, name) && s.signal != "HUP"), name == "0":
			a.raiseCall(rule.KillBroad, c)
		}
		a.note(Kills, a.onHost(victim.Text), "", before)
	}
}

// namesGate reports whether a process pattern is aimed at sayso.
func namesGate(pattern string) bool {
	for alternative := range strings.SplitSeq(pattern, "|") {
		plain := strings.Map(func(r rune) rune {
			if strings.ContainsRune(`[]()^$\*+?`, r) {
				return -1
			}
			return r
		}, alternative)
		plain = strings.Trim(path.Base(plain), ".")
		if program.OneOf("sayso|sayso-hook|sayso?serve|sayso serve*|sayso.serve*", plain) || len(plain) >= 3 && strings.Contains("sayso", plain) {
			return true
		}
	}
	return false
}

// docker judges what a container is given of this machine.
func (a *assessor) docker(c *call) {
	if c.Meet("stop|kill|rm|pause|restart ... sayso; container|compose stop|kill|rm|pause|restart ... sayso") {
		a.raise(rule.GateStop, "", "")
	}
	if !c.Meet("run|create; container|compose|service run|create") {
		return
	}
	for _, mount := range c.pick("-v|--volume|--mount") {
		source, _, _ := strings.Cut(mount.Text, ":")
		for field := range strings.SplitSeq(mount.Text, ",") {
			if key, value, _ := strings.Cut(field, "="); key == "source" || key == "src" {
				source = value
			}
		}
		if rest, ok := strings.CutPrefix(source, "~"); ok {
			source = a.home() + rest
		}
		if strings.ContainsAny(source, "/.") {
			a.judgeMount(mount.With(source), program.OneOf("*:ro|*:ro,*|*readonly*", mount.Text))
		}
	}
}

func (a *assessor) judgeMount(source word.Word, readOnly bool) {
	for _, p := range a.targets(source, true) {
		mark, before := a.mark(p), a.raised
		switch {
		case mark == place.Gate:
			a.raiseAt(rule.GateFiles, p, "")
		case !path.IsAbs(p) || a.isOwn(p):
		case path.Ext(p) == ".sock" || a.places.Vital(p) || mark == place.Credential || a.secretsIn(p) != place.None,
			!readOnly && (mark != place.None || a.places.Zone(p) == place.System || a.places.Zone(p) == place.Disk):
			a.raiseAt(rule.ContainerEscape, p, p)
			a.noteFile(Writes, p, before)
		}
	}
}
