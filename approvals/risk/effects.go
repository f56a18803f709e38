package risk

import (
	"path"
	"strings"

	"sayso/approvals/risk/inline"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// applyEffects judges what the program's table says it does to its arguments.
func (a *assessor) applyEffects(c *call) {
	for _, e := range c.program.Does {
		switch {
		case e.Verb >= program.Runs:
		case e.Verb == program.RunsText:
			// Each selection is a command line of its own.
			for selection := range strings.SplitSeq(e.On, ";") {
				if words := c.pick(selection); len(words) > 0 {
					c.out = a.runShellText(word.Join(words, " "), nil, c.in)
				}
			}
		default:
			for arg := range c.Select(e.On) {
				a.applyEffect(c, e.Verb, c.word(arg))
			}
		}
	}
}

func (a *assessor) applyEffect(c *call, verb program.Verb, w word.Word) {
	switch verb {
	case program.Reads, program.ReadsTree:
		if w.Text != "-" {
			c.prints(a.read(w, verb == program.ReadsTree))
		}
	case program.Writes:
		a.write(w, c.out.Derived(), false)
	case program.Creates:
		a.create(w)
	case program.Deletes, program.DeletesTree:
		a.delete(w, verb == program.DeletesTree)
	case program.Shreds:
		a.shred(w)
	case program.Formats, program.Partitions:
		a.format(w, verb == program.Formats)
	case program.Uploads:
		a.send(c.name, a.read(w, true))
	case program.Posts:
		if w.Is(word.Secret) {
			a.send(c.name, w)
		}
	case program.Connects:
		if c.in != nil {
			a.sendStream(hostOf(w.Text), *c.in)
		}
		c.out = a.contact(w)
	case program.Resolves:
		if w.Is(word.Local|word.Secret|word.Decoded) && strings.Contains(w.Text, word.Unknown+".") || isTelltale(w) && strings.Contains(w.Text, ".") {
			a.send(hostOf(w.Text), w)
		}
		c.out.Taint |= word.Downloaded
	case program.Downloads:
		c.out = a.contact(w)
		a.write(word.Of(remoteName(w.Text)), c.out, false)
	case program.Saves:
		if !strings.Contains(w.Text, "://") {
			a.write(w, word.Word{Text: word.Unknown, Taint: word.Downloaded}, false)
		}
		c.out.Taint |= word.Downloaded
	case program.Unpacks:
		a.unpack(w, c.out)
	case program.Trusts:
		if !isKnownRegistry(w.Text) {
			a.raiseCall(rule.PackageSource, c)
		}
	case program.Decodes:
		c.out.Taint |= word.Decoded
	case program.Encodes:
		c.out.Taint |= word.Telltale
	case program.PrintsVariable:
		if c.out = environment(); w.Text != "" {
			c.out = a.printenv([]word.Word{w})
		}
	case program.Enters:
		a.changeDir(w)
	case program.Sets:
		a.setPair(w)
	case program.Loads:
		contents := a.made[a.locate(w)]
		if w.Text == "-" {
			contents = c.input()
		}
		if contents.Is(word.Downloaded | word.Decoded) {
			a.runUnknown(contents)
		}
	case program.Launches:
		a.launch(c.name, w)
	case program.RunsInput:
		if c.in != nil {
			a.runShellText(*c.in, nil, nil)
		}
	case program.RunsSQL:
		a.runSQL(w)
	case program.RunsSQLFile:
		a.runSQLFile(c, w)
	case program.Obeys:
		a.obey(c)
	case program.Prints, program.PrintsSetup:
		c.out = w
	}
}

// remoteName is the file name that a download is saved under by default.
func remoteName(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return path.Base(address)
}

func (a *assessor) runSQL(code word.Word) {
	a.spend(len(code.Text))
	for _, s := range inline.ReadSQL(code.Text) {
		id := rule.DataDestroy
		switch s.Harm {
		case inline.RunsShell:
			a.runShellText(code.With(s.Text), nil, nil)
			continue
		case inline.Administers:
			id = rule.DataAdmin
		}
		before := a.raised
		a.raise(id, shorten(s.Text), "")
		a.note(Runs, strings.ToLower(strings.Join(strings.Fields(cut(s.Text, maxTarget)), " ")), "", before)
	}
}

func (a *assessor) runSQLFile(c *call, file word.Word) {
	code := c.input()
	if file.Text != "-" {
		code = a.read(file, false)
	}
	switch {
	case c.in == nil && c.program.Aim != 0 && !c.Has("-c|--command|-f|--file|-e|--execute|-l|--list|-V"):
		a.interactive(c.name)
	case code.Is(word.Downloaded):
		a.runUnknown(code)
	case isWholeFile(code):
		a.reachFile(code.Origin, func(text string) { a.runSQL(word.Of(text)) })
	default:
		a.runSQL(code)
	}
}

// obey judges each line of a client's input as if it were the client's arguments.
func (a *assessor) obey(c *call) {
	if !a.spend(len(c.input().Text)) {
		return
	}
	for line := range strings.Lines(c.input().Text) {
		typed := &call{name: c.name, program: c.program}
		for field := range strings.FieldsSeq(line) {
			typed.words = append(typed.words, word.Of(field))
		}
		typed.Args = c.program.Parse(texts(typed.words))
		a.judgeRisks(typed)
	}
}

// applyModel judges what a table cannot say. inner is the command that the call wraps, if any.
func (a *assessor) applyModel(c *call, inner []word.Word) {
	switch c.program.Model {
	case program.Builtin:
		c.out = locateProgram(c.Word(0))
	case program.Shell:
		a.shellProgram(c)
	case program.Python, program.JavaScript, program.Ruby, program.Perl, program.OtherLanguage:
		a.interpreter(c)
	case program.Awk:
		a.awk(c)
	case program.Sed:
		a.sed(c)
	case program.Grep:
		a.grep(c)
	case program.Env:
		a.envProgram(c)
	case program.Sudo:
		a.switchUser(c, inner)
	case program.Find:
		a.find(c)
	case program.Xargs:
		a.xargs(c)
	case program.Cat:
		a.cat(c)
	case program.Tee:
		a.tee(c)
	case program.Base64:
		decodeBase64(c)
	case program.Date:
		formatDate(c)
	case program.Copy, program.Move, program.Link:
		a.transfer(c)
	case program.Tar:
		a.tar(c)
	case program.DD:
		a.dd(c)
	case program.Chmod:
		a.chmod(c)
	case program.Chown:
		a.chown(c)
	case program.Kill:
		a.kill(c)
	case program.Curl:
		a.curl(c)
	case program.Wget:
		a.wget(c)
	case program.HTTPie:
		a.httpie(c)
	case program.SSH:
		a.ssh(c, inner)
	case program.Sync:
		a.sync(c)
	case program.Socat:
		a.socat(c)
	case program.Git:
		a.git(c)
	case program.Docker:
		a.docker(c)
	case program.Make:
		a.make(c)
	case program.Just:
		a.just(c)
	case program.PackageScripts:
		a.packageScripts(c, inner)
	case program.Sayso:
		a.sayso(c)
	case program.Agent:
		a.agent(c)
	}
}
