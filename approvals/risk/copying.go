package risk

import (
	"encoding/base64"
	"path"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

func (a *assessor) cat(c *call) {
	files := c.pick("all")
	if len(files) == 0 {
		c.out = c.input()
		return
	}
	var out output
	for _, file := range files {
		contents := c.input()
		if file.Text != "-" && file.Text != "/dev/stdin" {
			contents = a.read(file, false)
		}
		if a.spend(len(contents.Text)) {
			out.add(contents)
		}
	}
	c.out = out.all()
}

func (a *assessor) tee(c *call) {
	c.out = c.input()
	appends := c.Has("-a|--append")
	for _, file := range c.pick("all") {
		a.write(file, c.out, appends)
	}
}

// decodeBase64 gives the text itself where it can, so that what it hides is judged too.
func decodeBase64(c *call) {
	if in := c.input(); c.out.Is(word.Decoded) && len(c.Operands) == 0 && in.Known() {
		if text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(in.Text)); err == nil {
			c.out.Text = string(text)
		}
	}
}

// transfer judges cp, mv, ln and install.
func (a *assessor) transfer(c *call) {
	sources := c.pick("all")
	if c.name == "install" && c.Has("-d|--directory") {
		for _, dir := range sources {
			a.create(dir)
		}
		return
	}
	to, intoFolder := c.option("-t|--target-directory")
	switch {
	case intoFolder:
	case len(sources) > 1:
		to, sources = sources[len(sources)-1], sources[:len(sources)-1]
	case c.program.Model == program.Link:
		to = word.Of(".")
	default:
		return
	}
	symbolic, tree := c.Has("-s|--symbolic"), c.name == "ditto" || c.Has("-r|-R|-a|--recursive|--archive")
	for _, from := range sources {
		dest := a.destination(from, to, intoFolder || len(sources) > 1)
		switch {
		case c.program.Model == program.Link:
			a.link(from, dest, symbolic)
		case c.program.Model == program.Copy:
			a.copy(from, dest, tree)
		case to.Text == "/dev/null":
			a.uncertain(func() { a.delete(from, true) })
		default:
			a.moveAway(from)
			a.write(dest, a.contentsOf(from), false)
		}
	}
}

// destination is the path that a file gets when it is copied or moved to another.
func (a *assessor) destination(from, to word.Word, intoFolder bool) word.Word {
	p := a.locate(to)
	inside := to.With(strings.TrimSuffix(to.Text, "/") + "/" + path.Base(from.Text))
	if intoFolder || strings.HasSuffix(to.Text, "/") || p == a.dir || p == a.home() || p == "/tmp" || a.isFolder(p) ||
		a.mark(p) == place.None && a.mark(a.locate(inside)) >= place.Startup {
		return inside
	}
	return to
}

// contentsOf is what a file holds, for a program that does not show it.
func (a *assessor) contentsOf(file word.Word) word.Word {
	p := a.locate(file)
	if contents, ok := a.made[p]; ok {
		return contents
	}
	return word.Word{Text: word.Unknown, Taint: word.Local | word.Whole, Origin: p}
}

func (a *assessor) copy(from, to word.Word, tree bool) {
	contents := a.read(from, tree)
	p := a.locate(to)
	// Starting an .env from its template is how projects are set up; only one that is there has something to lose.
	if a.mark(p) == place.EnvFile && !contents.Is(word.Secret) && strings.Contains(path.Base(from.Text), "env") && a.isOwn(p) {
		if _, exists := a.load(p); !exists {
			a.noteFile(Writes, p, a.raised)
			return
		}
	}
	if tree && a.mark(p) == place.None && path.IsAbs(p) && p != a.home() && path.Base(p) != "*" {
		a.removesGate(p, to, a.places.Zone(p) == place.Home)
	}
	a.overwrite(to, contents)
}

func (a *assessor) link(from, to word.Word, symbolic bool) {
	p := a.locate(to)
	if symbolic && !path.IsAbs(from.Text) && !strings.HasPrefix(from.Text, word.Unknown) {
		from.Text = path.Dir(p) + "/" + from.Text
	}
	// Under its new name a secret would no longer be known for one.
	if original := a.locate(from); !symbolic || a.mark(original) == place.Credential || a.mark(original) == place.Gate {
		a.judgeRead(original, false)
	}
	before := a.raised
	a.judgeWrite(p)
	a.noteFile(Writes, p, before)
	if a.links == nil {
		a.links = map[string]string{}
	}
	a.links[p] = a.locate(from)
}

func (a *assessor) tar(c *call) {
	if len(c.words) > 0 && !strings.HasPrefix(c.words[0].Text, "-") {
		// In the old style the first word is options without their dash, and f may stand anywhere in it.
		letters := c.words[0].Text
		if strings.Contains(letters, "f") {
			letters = strings.ReplaceAll(letters, "f", "") + "f"
		}
		c.words = append([]word.Word{word.Of("-" + letters)}, c.words[1:]...)
		c.Args = c.program.Parse(texts(c.words))
	}
	archive, named := c.option("-f|--file")
	named = named && archive.Text != "-"
	if host, _, remote := remotePath(archive.Text); remote && !c.Has("--force-local") && c.Has("-c|--create") && strings.Contains(host, ".") {
		a.send(host, word.Word{})
	}
	if named {
		archive.Text = a.locate(archive)
	}
	dir, moved := c.option("-C|--directory")
	if moved {
		a.changeDir(dir)
	}
	switch {
	case c.Has("-c|-r|-u|--create|--append|--update"):
		c.out.Taint |= word.Local
		for _, file := range c.pick("all") {
			c.prints(a.read(file, true))
		}
		for _, file := range c.pick("all if --remove-files") {
			a.delete(file, true)
		}
		if named {
			a.write(archive, c.out, false)
		}
	case !c.Has("-x|--extract|--get"):
	case c.Has("-O|--to-stdout"):
		c.out.Taint |= word.Decoded
	case a.dir == "/" || c.Has("-P|--absolute-names"):
		a.raiseAt(rule.WriteSystem, "/", "")
	default:
		a.write(word.Of(a.dir), word.Of(word.Unknown), false)
		c.prints(a.made[archive.Text])
		a.unpack(word.Of(a.dir), c.out)
		if c.Has("--recursive-unlink") {
			a.delete(word.Word{Text: "*", Glob: true, Taint: word.Found | word.Narrowed}, true)
		}
	}
}

func (a *assessor) dd(c *call) {
	from := c.pick("if=")
	for _, file := range from {
		c.prints(a.read(file, false))
	}
	endless := len(c.pick("count=")) == 0
	for _, file := range c.pick("of=") {
		before := a.raised
		a.write(file, c.out, false)
		// Noise destroys a file of the person's, and with no count it fills the disk.
		noise := len(from) > 0 && program.OneOf("/dev/zero|/dev/*random", from[0].Text) && !strings.HasPrefix(file.Text, "/dev/")
		if noise && a.raised == before && (endless || a.places.Zone(a.locate(file)) == place.Home) {
			a.shred(file)
		}
	}
}
