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

// call is one use of a program that the tables know.
type call struct {
	program.Args
	name    string
	program *program.Program
	words   []word.Word // the arguments, without the program's name
	in      *word.Word  // nil when nothing is piped in
	out     word.Word
}

func (c *call) word(arg program.Arg) word.Word {
	if arg.At < 0 {
		return word.Of(arg.Text)
	}
	return c.words[arg.At].With(arg.Text)
}

// pick returns the arguments of a selection, written as in the tables.
func (c *call) pick(selection string) []word.Word {
	var picked []word.Word
	for arg := range c.Select(selection) {
		picked = append(picked, c.word(arg))
	}
	return picked
}

// option returns the last value of the options.
func (c *call) option(options string) (word.Word, bool) {
	arg, ok := c.Value(options)
	if !ok {
		return word.Word{}, false
	}
	return c.word(arg), true
}

func (c *call) input() word.Word {
	if c.in == nil {
		return word.Word{}
	}
	return *c.in
}

// prints notes that the output is made from this, among other things.
func (c *call) prints(w word.Word) {
	w.Taint &^= word.Whole | word.Found | word.Narrowed
	c.out.Absorb(w)
}

// text gives the call for people.
func (c *call) text() string {
	text := c.name
	for _, w := range c.words {
		if len(text) > maxTarget {
			break
		}
		text += " " + cut(w.Text, maxTarget)
	}
	return text
}

func texts(words []word.Word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.Text
	}
	return all
}

func lookUp(name string) (*program.Program, string) {
	return program.Lookup(name[strings.LastIndexByte(name, '/')+1:])
}

// run judges one command, and returns what it prints.
func (a *assessor) run(argv []word.Word, in *word.Word) word.Word {
	if len(argv) == 0 {
		return word.Word{}
	}
	recorded, size := make([]string, len(argv)), 0
	for i, w := range argv {
		recorded[i] = shown(w.Text)
		size += len(w.Text) + 1
	}
	if !a.spend(size) || !a.enter() {
		return word.Word{}
	}
	if a.trust != boilerplate {
		a.addCall(recorded)
	}
	a.chain = append(a.chain, recorded)
	out := a.start(argv, in)
	a.chain = a.chain[:len(a.chain)-1]
	a.leave()
	return out
}

// start finds out what the first word names: a program in the tables, a script, or neither.
func (a *assessor) start(argv []word.Word, in *word.Word) word.Word {
	first := argv[0]
	name := first.Text[strings.LastIndexByte(first.Text, '/')+1:]
	if strings.Contains(name, word.Unknown) || first.Glob && name != "[" && place.IsGlob(name) && !a.isProjectGlob(first) {
		a.runUnknown(first)
		return first.Derived()
	}
	if first.Is(word.Decoded) {
		a.raise(rule.RunDecoded, "", "")
	}
	if installed := a.made[first.Text]; installed.Is(word.Downloaded) {
		a.runUnknown(installed)
	}
	if name == first.Text || isSystemProgram(first.Text) && len(a.made) == 0 {
		return a.behaveLike(argv, in)
	}
	if strings.HasPrefix(first.Text, "/etc/init.d/") {
		return a.behaveLike(slices.Concat([]word.Word{word.Of("service"), word.Of(name)}, argv[1:]), in)
	}
	// A copy of a program, or a link to it, is that program.
	p := a.throughMadeLinks(a.locate(first), true)
	if original := a.made[p]; original.Is(word.Whole) {
		p = original.Origin
	}
	if isSystemProgram(p) && !a.made[p].Is(word.Downloaded|word.Decoded) {
		return a.behaveLike(append([]word.Word{word.Of(p)}, argv[1:]...), in)
	}
	out := a.runFile(first, byShebang, argv[1:], in)
	if a.isOwn(p) {
		// A project's ./reboot need not be the system's.
		a.uncertain(func() { out.Absorb(a.behaveLike(argv, in)) })
	} else {
		out.Absorb(a.behaveLike(argv, in))
	}
	return out
}

// isProjectGlob reports whether a word stands for files of the workspace, as build/test_* does.
func (a *assessor) isProjectGlob(w word.Word) bool {
	return strings.Contains(w.Text, "/") && a.places.Zone(a.locate(w)) == place.Workspace
}

// runUnknown judges running text that cannot be read.
func (a *assessor) runUnknown(code word.Word) {
	switch {
	case code.Is(word.Downloaded):
		a.raise(rule.RunDownload, "", "")
	case code.Is(word.Decoded):
		a.raise(rule.RunDecoded, "", "")
	default:
		a.doubt(rule.RunUnknown, typed)
	}
}

// behaveLike judges a command by what the tables say of its program.
func (a *assessor) behaveLike(argv []word.Word, in *word.Word) word.Word {
	p, name := lookUp(argv[0].Text)
	if p == nil {
		return a.unknownProgram(argv, in)
	}
	c := &call{name: name, program: p, words: argv[1:], in: in, out: word.Of(word.Unknown)}
	if p.Model == program.Builtin && p.Does == nil {
		return a.builtin(c)
	}
	a.watchForGate(c)
	if p.Style&^program.Telling == program.Inert && p.Does == nil && p.Risks == nil {
		a.inherit(c)
		return c.out
	}
	c.Args = p.Parse(texts(c.words))
	verb, at, wraps := p.Wrapped(&c.Args)
	var inner []word.Word
	if wraps {
		c.Args, c.words, inner = c.Before(at), c.words[:at], c.words[at:]
	}
	help, helpFirst := c.AsksHelp()
	if helpFirst || c.Meet(p.Safe) {
		return c.out
	}
	a.inherit(c)
	step := func() {
		if p.Model == program.Git {
			a.gitDirs(c)
		}
		if !help {
			a.judgeRisks(c)
		}
		a.applyEffects(c)
		a.applyModel(c, inner)
		if wraps {
			c.out = a.runWrapped(c, verb, inner)
		}
	}
	if p.Model == program.Builtin || program.OneOf("builtin|noglob|nocorrect", name) {
		step()
	} else {
		a.subshell(step)
	}
	return c.out
}

// inherit makes the output carry the taints of the input, and of the downloads among the operands.
func (a *assessor) inherit(c *call) {
	for i := 0; len(a.made) > 0 && i < min(len(c.Operands), maxTurns); i++ {
		c.out.Taint |= a.made[a.locate(word.Of(c.Operands[i].Text))].Taint & word.Downloaded
	}
	if c.program.Style&program.Telling != 0 {
		c.out.Taint |= word.Local | word.Telltale
	}
	switch in := c.input(); {
	case c.program.Style&program.Filter == 0:
		c.out.Absorb(in.Derived())
	case in.Is(word.Found):
		// A filter leaves some of the names in a list.
		c.out = in
		c.out.Taint |= word.Narrowed
	default:
		c.prints(in)
		if in.Is(word.Environment) && c.name == "cut" && c.Has("-f=1") {
			c.out.Taint &^= word.Exposed // only the names are left
		}
	}
}

// judgeRisks raises the rules that the program's table lists for this call.
func (a *assessor) judgeRisks(c *call) {
	if c.program.Aim != 0 {
		a.aim(c)
	}
	for _, risk := range c.program.Risks {
		if !c.Meet(risk.When) {
			continue
		}
		if risk.Rule == rule.SecretReveal && a.captured && c.Meet("ecr|ecr-public|eks; auth token|print-*-token") {
			// A short-lived token that goes straight to another program is judged by where it ends up.
			c.out.Absorb(word.Word{Taint: word.Secret | word.Exposed, Origin: c.name + "_TOKEN"})
			c.out.Origin = strings.ToUpper(strings.Replace(c.out.Origin, "gcloud", "google", 1))
			continue
		}
		if a.host != "" && risk.Rule == rule.Shutdown {
			a.uncertain(func() { a.raiseCall(risk.Rule, c) })
		} else {
			a.raiseCall(risk.Rule, c)
		}
		if risk.Rule == rule.SecretReveal {
			c.out.Taint |= word.Secret | word.Local
		}
	}
}

// raiseCall adds a finding about a call as a whole.
func (a *assessor) raiseCall(id rule.ID, c *call) {
	before, text := a.raised, c.text()
	boundary := a.onHost(text)
	switch {
	case id == rule.CloudChange || id == rule.ClusterChange:
		boundary = c.name + " in " + a.onHost(a.dir) // and the aims, which every grant is bound to
	case c.program.Model == program.Git || c.program.Aim == program.Terraform || id == rule.Publish:
		boundary += " in " + a.dir
	}
	a.raise(id, shorten(a.onHost(text)), boundary)
	a.note(Runs, a.canonical(id, c), "", before)
}

// canonical names a call's risky effect without the ways it can be spelled: options, their order and the program's path.
func (a *assessor) canonical(id rule.ID, c *call) string {
	if id == rule.GitDiscard || id == rule.Publish {
		return string(id) + " " + a.onHost(a.dir)
	}
	parts := []string{string(id), a.onHost(c.name)}
	for i := range min(len(c.Operands), maxTurns) {
		parts = append(parts, cut(c.Word(i), maxTarget))
	}
	return strings.Join(parts, " ")
}

func (a *assessor) runWrapped(c *call, verb program.Verb, argv []word.Word) (out word.Word) {
	if c.program.Model == program.Sudo || c.name == "cross-env" || c.name == "time" {
		argv = a.takeAssignments(argv)
	}
	host := c.name
	if len(c.Operands) > 0 {
		host = c.Operands[len(c.Operands)-1].Text
	}
	switch verb {
	case program.RunsRemote:
		host = hostOf(host)
		a.elsewhere(host, false, func() { out = a.runShellText(word.Join(argv, " "), nil, c.in) })
		if in := c.input(); in.Is(word.Local|word.Secret) || !in.Known() {
			a.send(host, in)
		}
		out.Taint = out.Taint&^word.Whole | word.Downloaded
	case program.RunsContained:
		if entry, ok := c.option("--entrypoint"); ok {
			argv = append([]word.Word{entry}, argv...)
		}
		a.elsewhere(host, true, func() {
			a.throwaway = c.Meet("run; container run")
			out = a.run(argv, c.in)
		})
	default:
		if len(argv) > 0 && program.OneOf("http*://*|github:*|git+*", argv[0].Text) {
			a.raise(rule.RunDownload, "", "")
		} else if len(argv) > 0 && path.Ext(argv[0].Text) == ".py" && !strings.Contains(argv[0].Text, "/") {
			argv = append([]word.Word{word.Of("python")}, argv...) // as "uv run" does
		}
		out = a.run(argv, c.in)
	}
	return out
}

func (a *assessor) takeAssignments(argv []word.Word) []word.Word {
	for len(argv) > 0 && a.setPair(argv[0]) {
		argv = argv[1:]
	}
	return argv
}
