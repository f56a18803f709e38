package risk

import (
	"cmp"
	"path"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

const (
	// gitCommandKeys are the settings whose values git runs.
	gitCommandKeys = "core.pager|pager.*|core.editor|sequence.editor|core.sshcommand|core.fsmonitor|core.askpass|core.gitproxy|diff.external|" +
		"*.textconv|diff.*.command|*tool.*.cmd|merge.*.driver|filter.*.clean|filter.*.smudge|filter.*.process|gpg.program|gpg.*.program|*.uploadpack|*.receivepack|*.packobjectshook"
	// gitTrustKeys are the settings that decide where git takes code from, and where it sends it and its credentials.
	gitTrustKeys = "core.hookspath|credential.helper|credential.*.helper|url.*insteadof|remote.*url|include.path|includeif.*|init.templatedir|" +
		"protocol.*allow|http.*sslverify|http.proxy|https.proxy|remote.*.mirror|gc.*expire*"
)

// addedRemote starts the name under which the address of a remote that the action added is remembered.
const addedRemote = "git remote "

// gitDirs follows git's -C, which counts only before the subcommand.
func (a *assessor) gitDirs(c *call) {
	for arg := range c.Select("-C") {
		if len(c.Operands) > 0 && arg.At < c.Operands[0].At {
			a.changeDir(c.word(arg))
		}
	}
}

func (a *assessor) git(c *call) {
	for arg := range c.Select("-c|--config") {
		if key, value, ok := strings.Cut(arg.Text, "="); ok {
			a.gitSetting(c, key, c.word(arg).With(value))
		}
	}
	switch command := c.Word(0); command {
	case "push":
		a.gitPush(c)
	case "config":
		if operands := c.pick("all if config set; all if config !set"); len(operands) > 1 && !c.Has("--get*|--unset*|-l|--list") && c.Word(1) != "get" {
			a.gitSetting(c, operands[0].Text, operands[1])
		}
	case "checkout":
		if checksOutFiles(c) {
			a.raiseCall(rule.GitDiscard, c)
		}
	case "switch":
		if forced, ok := c.Value("-C"); ok && forced.At > c.Operands[0].At {
			a.raiseCall(rule.GitDeleteRef, c)
		}
	case "clone":
		if operands := c.pick("2.."); len(operands) > 0 && strings.Contains(operands[0].Text, ":") {
			a.authenticate(hostOf(operands[0].Text), word.Word{Taint: operands[0].Taint & word.Secret, Origin: operands[0].Origin})
			dir := operands[len(operands)-1]
			if len(operands) == 1 {
				dir.Text = strings.TrimSuffix(path.Base(dir.Text), ".git")
			}
			a.unpack(dir, word.Word{Taint: word.Downloaded})
		}
	case "remote":
		if added := c.pick("all if remote add"); len(added) == 2 {
			a.remember(addedRemote+added[0].Text, added[1])
		}
	case "rm":
		for _, file := range c.pick("2.. if !--cached|-r|-f|--force") {
			a.delete(file, false)
		}
	case "show", "cat-file":
		for _, object := range c.pick("2..") {
			if _, file, ok := strings.Cut(object.Text, ":"); ok {
				c.out.Taint |= a.judgeRead(a.locate(word.Of(file)), false)
			}
		}
	case "rev-parse":
		if c.Has("--show-toplevel") && place.Within(a.dir, a.places.Workspace) {
			c.out = line(word.Of(a.places.Workspace))
		}
	case "archive", "diff", "log", "bundle":
		for _, file := range c.pick("-- if log -p|--patch") {
			a.judgeRead(a.locate(file), false)
		}
		c.out.Taint |= word.Local
	}
	if program.OneOf("push|pull|reset|rebase|merge|commit|revert|cherry-pick|clean|checkout|restore|filter-*", c.Word(0)) {
		a.addAim("git branch", a.gitBranch())
	}
}

// checksOutFiles reports whether a checkout overwrites files, and does not just switch branches.
func checksOutFiles(c *call) bool {
	if len(c.pick("--")) > 0 || c.Has("--pathspec-from-file") {
		return true
	}
	const sources = "*.go|*.py|*.js|*.jsx|*.ts|*.tsx|*.c|*.h|*.cpp|*.rs|*.rb|*.java|*.json|*.yml|*.yaml|*.toml|*.md|*.txt|*.sh|*.html|*.css|*.lock"
	return !c.Has("-b|-B|-t|--track|--orphan") && (len(c.Operands) > 2 || program.OneOf(".|./*|../*|:/|*/|"+sources, c.Word(1)) || strings.Contains(c.Word(1), "*"))
}

func (a *assessor) gitSetting(c *call, key string, value word.Word) {
	switch key = strings.ToLower(key); {
	case program.OneOf(gitCommandKeys, key):
		a.launch(key, value)
	case strings.HasPrefix(key, "alias.") && strings.HasPrefix(value.Text, "!"):
		a.launch(key, value)
	case strings.HasPrefix(key, "alias."):
		a.uncertain(func() { a.runShellText(value.With("git "+value.Text), nil, nil) })
	case program.OneOf(gitTrustKeys, key) && value.Text != "" && !program.OneOf("true|cache*|never", value.Text):
		a.raiseCall(rule.GitConfig, c)
	}
}

// gitPush names what a forced push overwrites, so that it is the same effect however it is spelled.
func (a *assessor) gitPush(c *call) {
	remote, refs := "origin", c.pick("3..")
	if len(c.Operands) > 1 {
		remote = cut(c.Operands[1].Text, maxTarget)
	}
	if host, _, ok := remotePath(a.made[addedRemote+remote].Text); ok && !program.OneOf("github.com|gitlab.com|bitbucket.org|codeberg.org", host) {
		a.send(host, word.Word{})
	}
	if len(refs) == 0 {
		refs = []word.Word{word.Of("HEAD")}
	}
	forced, current := c.Has("-f|--force|--force-with-lease|--mirror"), a.gitBranch()
	for _, ref := range refs {
		branch := strings.TrimPrefix(strings.TrimPrefix(ref.Text[strings.LastIndexByte(ref.Text, ':')+1:], "+"), "refs/heads/")
		target, effect := remote+" "+branch, remote+" "+branch
		if branch == "HEAD" {
			// The finding reads the same with and without the disk in view; the aim names the branch.
			effect = remote + " " + cmp.Or(current, branch)
		}
		before := a.raised
		if forced || strings.HasPrefix(ref.Text, "+") {
			a.raise(rule.GitForcePush, target, target+" in "+a.onHost(a.dir))
			a.note(Writes, "git "+effect, remote, before)
		} else {
			a.note(Sends, "git "+effect, remote, before)
		}
	}
}

// gitBranch reads the present branch from the disk. It is empty when that cannot be done.
func (a *assessor) gitBranch() string {
	p, head, ok := a.findUp(".git/HEAD", ".git")
	if dir, linked := strings.CutPrefix(strings.TrimSpace(head), "gitdir: "); ok && linked {
		if !path.IsAbs(dir) {
			dir = path.Join(path.Dir(p), dir)
		}
		head, _ = a.contents(dir + "/HEAD")
	}
	return strings.TrimPrefix(strings.TrimSpace(head), "ref: refs/heads/")
}
