package risk

import (
	"path"
	"strings"

	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// request is what an HTTP client is told to do.
type request struct {
	addresses []word.Word
	method    string
	// uploads are files and piped input; fields are spelled out in the command.
	uploads, fields, credentials []word.Word
}

// maxAddresses bounds how many addresses of one call are paired with all its data.
const maxAddresses = 16

func (a *assessor) perform(r request) word.Word {
	answer := word.Word{Text: word.Unknown, Taint: word.Downloaded}
	for i, address := range r.addresses {
		answer.Absorb(a.contact(address).Derived())
		host := hostOf(address.Text)
		if i == maxAddresses {
			host = word.Unknown
		} else if i > maxAddresses {
			continue
		}
		near := i < maxAddresses && isNeighbour(address.Text)
		for _, data := range r.uploads {
			if !near || data.Is(word.Secret) {
				a.sendStream(host, data)
			}
		}
		for _, data := range r.fields {
			if near && !data.Is(word.Secret) {
				data.Taint &^= word.Local
			}
			a.post(host, data)
		}
		for _, credential := range r.credentials {
			a.authenticate(host, credential)
		}
		a.judgeMethod(r.method, address.Text)
	}
	return answer
}

func (a *assessor) judgeMethod(method, address string) {
	// A local server under development is the agent's to try out, but a search engine's port holds real data.
	store := program.OneOf("*:9200*|*:5984*|*:8983*|*:6333*", address)
	deletes := strings.EqualFold(method, "delete") || strings.Contains(address, "/_delete_by_query")
	if before := a.raised; deletes && (store || !isLocal(hostOf(address)) && !isNeighbour(address)) {
		a.raise(rule.RemoteDelete, hostOf(address), address)
		a.note(Deletes, address, hostOf(address), before)
	}
}

// upload gives the contents of a file that a client is told to send; "-" is its input.
func (a *assessor) upload(c *call, file word.Word) word.Word {
	if file.Text == "-" || file.Text == "." || file.Text == "/dev/stdin" {
		return c.input()
	}
	contents := a.read(file, false)
	contents.Taint |= word.Local
	return contents
}

func (a *assessor) curl(c *call) {
	method, _ := c.option("-X|--request")
	r := request{addresses: c.pick("all; --url"), method: method.Text, credentials: c.pick("-H|--header|-u|--user|-b|--cookie|-A|--user-agent|-e|--oauth2-bearer")}
	r.fields = c.pick("--data-raw|--form-string")
	for _, data := range c.pick("-d|--data|--data-binary|--data-ascii|--json|--data-urlencode|--url-query|-F|--form|-H|--header") {
		if file, ok := curlFile(data.Text); ok {
			r.uploads = append(r.uploads, a.upload(c, data.With(file)))
		} else if !strings.Contains(data.Text, ": ") || strings.ContainsAny(data.Text[:1], "{[") {
			r.fields = append(r.fields, data)
		}
	}
	for _, file := range c.pick("-T|--upload-file") {
		r.uploads = append(r.uploads, a.upload(c, file))
	}
	c.out = a.perform(r)
	if dir, ok := c.option("--output-dir"); ok {
		a.changeDir(dir)
	}
	for _, file := range c.pick("-o|--output") {
		a.write(file, c.out, false)
	}
	if c.Has("-O|--remote-name|--remote-name-all") {
		a.saveDownloads(r.addresses, c.out)
	}
}

// curlFile finds the file in "@file", "name@file", "name=@file;type=x" and "name=<file".
func curlFile(data string) (string, bool) {
	i := strings.IndexAny(data, "@<")
	if i < 0 || strings.ContainsFunc(strings.TrimSuffix(data[:i], "="), func(r rune) bool { return !isWordChar(r) && !strings.ContainsRune("-.[]", r) }) ||
		data[i] == '<' && !strings.HasSuffix(data[:i], "=") {
		return "", false
	}
	file, _, _ := strings.Cut(data[i+1:], ";")
	return strings.Trim(file, `"`), true
}

func (a *assessor) saveDownloads(addresses []word.Word, answer word.Word) {
	for _, address := range addresses {
		a.write(word.Of(remoteName(address.Text)), answer, false)
	}
}

func (a *assessor) wget(c *call) {
	method, _ := c.option("--method")
	r := request{addresses: c.pick("all"), method: method.Text, fields: c.pick("--post-data|--body-data"), credentials: c.pick("--header|--password|-U|--user-agent")}
	for _, file := range c.pick("--post-file|--body-file") {
		r.uploads = append(r.uploads, a.upload(c, file))
	}
	c.out = a.perform(r)
	if file, ok := c.option("-O|--output-document"); ok {
		a.write(file, c.out, false)
		return
	}
	if dir, ok := c.option("-P|--directory-prefix"); ok {
		a.changeDir(dir)
	}
	a.saveDownloads(r.addresses, c.out)
}

func (a *assessor) httpie(c *call) {
	items := c.pick("all")
	r := request{credentials: c.pick("-a|--auth"), fields: c.pick("--raw")}
	if program.OneOf("get|post|put|patch|delete|head|options", c.Word(0)) {
		r.method, items = c.Word(0), items[1:]
	}
	if len(items) == 0 {
		return
	}
	r.addresses = items[:1]
	for _, item := range items[1:] {
		if file, ok := curlFile(strings.Replace(item.Text, ":=@", "@", 1)); ok {
			r.uploads = append(r.uploads, a.upload(c, item.With(file)))
		} else if name, _, _ := strings.Cut(item.Text, "="); strings.Contains(strings.TrimSuffix(name, ":"), ":") {
			r.credentials = append(r.credentials, item)
		} else {
			r.fields = append(r.fields, item)
		}
	}
	if c.in != nil {
		r.uploads = append(r.uploads, *c.in)
	}
	c.out = a.perform(r)
	for _, file := range c.pick("-o|--output") {
		a.write(file, c.out, false)
	}
	if c.Has("-d|--download") {
		a.saveDownloads(r.addresses, c.out)
	}
}

func (a *assessor) ssh(c *call, inner []word.Word) {
	for _, option := range c.pick("-o") {
		if i := strings.IndexAny(option.Text, "= "); i > 0 && program.OneOf("*command", strings.ToLower(option.Text[:i])) {
			a.launch(option.Text[:i], option.With(option.Text[i+1:]))
		}
	}
	if len(inner) > 0 || len(c.Operands) == 0 || c.Has("-N|-W|-O") || c.in == nil && (c.Has("-T") || strings.HasPrefix(c.Word(0), "git@")) {
		return
	}
	host := hostOf(c.Word(0))
	if c.input().Is(word.Local | word.Secret) {
		a.send(host, *c.in)
	}
	a.elsewhere(host, false, func() { a.runInput(host, reader{shell: true}, c.in) })
}

// remotePath splits "host:path" and "scheme://host/path". For a local path it reports false.
func remotePath(operand string) (host, p string, ok bool) {
	before, p, found := strings.Cut(operand, ":")
	if !found || before == "" || strings.Contains(before, "/") {
		return "", "", false
	}
	if rest, isURL := strings.CutPrefix(p, "//"); isURL {
		_, p, _ = strings.Cut(rest, "/")
		return hostOf(operand), "/" + p, true
	}
	return hostOf(before), path.Clean(strings.TrimPrefix(p, "~/")), true
}

// sync judges scp and rsync.
func (a *assessor) sync(c *call) {
	sources := c.pick("most")
	if len(sources) == 0 {
		return
	}
	to := c.pick("last")[0]
	toHost, toPath, leaves := remotePath(to.Text)
	for _, from := range sources {
		if host, p, ok := remotePath(from.Text); ok {
			a.elsewhere(host, false, func() { a.read(from.With(p), false) })
			if !leaves {
				a.write(a.destination(from.With(p), to, len(sources) > 1), word.Word{Text: word.Unknown, Taint: word.Downloaded}, false)
			}
		} else if leaves {
			a.send(toHost, a.read(from, true))
		} else {
			a.copy(from, a.destination(from, to, len(sources) > 1), true)
		}
	}
	for _, from := range c.pick("most if --remove-source-files") {
		a.delete(from, true)
	}
	if !c.Has("--del|--delete*") {
		return
	}
	if !strings.HasSuffix(sources[0].Text, "/") && !strings.HasSuffix(sources[0].Text, ".") {
		// Without a slash the folder itself is copied, and only its copy is pruned.
		toPath, to.Text = path.Join(toPath, path.Base(sources[0].Text)), path.Join(to.Text, path.Base(sources[0].Text))
	}
	if leaves {
		a.elsewhere(toHost, false, func() { a.uncertain(func() { a.delete(to.With(toPath), true) }) })
	} else {
		a.delete(to, true)
	}
}

func (a *assessor) socat(c *call) {
	host, data, runs, ends := "", c.input(), false, 0
	for _, address := range c.pick("all") {
		kind, rest, _ := strings.Cut(address.Text, ":")
		rest, _, _ = strings.Cut(rest, ",")
		switch kind = strings.ToLower(kind); {
		case kind == "exec" || kind == "system" || kind == "shell":
			runs = true
			a.runShellText(address.With(rest), nil, &word.Word{})
		case program.OneOf("tcp*-l*|udp*-l*|openssl-l*|ssl-l*", kind):
			host, ends = "*", ends+1
		case program.OneOf("tcp*|udp*|openssl*|ssl*|socks*|proxy*", kind):
			host, ends = hostOf(rest), ends+1
		case program.OneOf("file|open|gopen", kind):
			data = a.read(address.With(rest), false)
		case strings.HasPrefix(kind, "unix"):
			a.guardGate(address.With(rest))
		}
	}
	if host == "" {
		return
	}
	if runs {
		a.raise(rule.RemoteShell, host, "")
	} else if ends > 1 {
		a.raiseCall(rule.Expose, c)
	} else if data.Text != "" {
		a.sendStream(host, data)
	}
	c.out.Taint |= word.Downloaded
}
