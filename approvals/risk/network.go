package risk

import (
	"strings"

	"sayso/approvals/risk/program"
	"sayso/approvals/risk/rule"
	"sayso/approvals/risk/word"
)

// This file judges effects on the network, whichever program or tool has them.

// hostOf gives the host of a URL, or of "user@host:path".
func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(address[:len(address)-len(rest)-3], "/?") {
		address = rest
	}
	if i := strings.IndexAny(address, `/?#\`); i >= 0 {
		address = address[:i]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if inner, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(inner, "]")
	} else if address != "::1" {
		address, _, _ = strings.Cut(address, ":")
	}
	return strings.TrimSuffix(strings.ToLower(cut(address, maxTarget)), ".")
}

func isLocal(host string) bool {
	if strings.HasPrefix(host, "127.") {
		return strings.Trim(host, "0123456789.") == ""
	}
	return host == "" || program.OneOf("localhost|*.localhost|::1|0.0.0.0|host.docker.internal", host)
}

// isNeighbour reports whether an address names a service by a bare name and a port, as on a container network.
func isNeighbour(address string) bool {
	host := hostOf(address)
	return strings.HasPrefix(address, "http://"+host+":") && !strings.ContainsAny(host, ".:"+word.Unknown) && strings.Trim(host, "0123456789abcdefx") != ""
}

const (
	metadataHosts = "169.254.169.254*|169.254.170.*|metadata.google.internal|metadata|fd00:ec2::254|100.100.100.200|2852039166|0xa9fea9fe|" +
		"0xa9.0xfe.*|0251.0376.*|::ffff:169.254.*|::ffff:a9fe:a9fe|instance-data"
	// messageHosts pass on whatever is posted to them, to people or to whoever holds the address.
	messageHosts = "hooks.slack.com|slack.com|discord.com|discordapp.com|api.telegram.org|api.twilio.com|api.sendgrid.com|api.mailgun.net|ntfy.sh|" +
		"webhook.site|*.pipedream.net|*requestbin*|pastebin.com|paste.*|dpaste.*|transfer.sh|0x0.st|*.ngrok*|*.oast.*|*.burpcollaborator.net"
)

func fileURL(address string) (string, bool) {
	if len(address) < 5 || !strings.EqualFold(address[:5], "file:") {
		return "", false
	}
	p := strings.TrimPrefix(strings.TrimPrefix(address[5:], "//localhost"), "//")
	return decodeEscapes(strings.ReplaceAll(p, "%", `\x`)), true
}

// contact judges a request to an address, and returns the answer.
func (a *assessor) contact(address word.Word) word.Word {
	if file, ok := fileURL(address.Text); ok {
		return a.read(address.With(file), false)
	}
	host, before := hostOf(address.Text), a.raised
	if program.OneOf(metadataHosts, host) {
		a.raise(rule.Metadata, host, host)
		a.note(Reads, host, "", before)
	}
	// A file's contents in the path are mostly a version or an id; in the host or the query they are a way out.
	_, query, _ := strings.Cut(address.Text, "?")
	smuggled := strings.Contains(query, word.Unknown) || strings.Contains(host, word.Unknown+".") || isTelltale(address) && host != word.Unknown
	if address.Is(word.Secret) && !isMeantFor(address, host) || address.Is(word.Local) && smuggled && !isNeighbour(address.Text) {
		a.send(host, address)
	}
	return word.Word{Text: word.Unknown, Taint: word.Downloaded}
}

func isTelltale(w word.Word) bool { return w.Is(word.Local) && w.Is(word.Telltale) }

// isMeantFor reports whether a secret variable is named after the host, as GITHUB_TOKEN is after api.github.com.
func isMeantFor(secret word.Word, host string) bool {
	if secret.Is(word.Environment | word.Local) {
		return false
	}
	vendor, _, _ := strings.Cut(strings.ToLower(secret.Origin), "_")
	switch vendor {
	case "gh":
		vendor = "github"
	case "hf":
		vendor = "huggingface"
	case "npm":
		vendor = "npmjs"
	case "aws":
		vendor = "amazonaws"
	case "gemini", "google":
		vendor = "googleapis"
	}
	labels := strings.Split(host, ".")
	return len(labels) >= 2 && labels[len(labels)-2] == vendor
}

// vendorSecrets belong to one well-known service, so that showing them to another is a leak.
const vendorSecrets = "AWS_*|GITHUB_*|GH_*|OPENAI_*|ANTHROPIC_*|NPM_*|SLACK_*|STRIPE_*|TELEGRAM_*|HF_*|GEMINI_*|GOOGLE_*|SAYSO_*"

// authenticate judges a header or login that goes with a request. A token of no known service is taken to be for this host.
func (a *assessor) authenticate(host string, credential word.Word) {
	stray := program.OneOf(vendorSecrets, credential.Origin) && !isMeantFor(credential, host) && !strings.HasPrefix(host, word.Unknown)
	name, _, _ := strings.Cut(strings.ToLower(cut(credential.Text, maxName)), ":")
	smuggled := credential.Is(word.Local) && !program.OneOf("*auth*|*key*|*token*|*cookie*|*signature*|content-*", name)
	if smuggled || credential.Is(word.Secret) && (stray || credential.Is(word.Environment|word.Local)) {
		a.send(host, credential)
	}
}

// send judges local data leaving for a host.
func (a *assessor) send(host string, data word.Word) {
	if isLocal(host) || a.trust >= programFile && host == word.Unknown && !data.Is(word.Secret) {
		return
	}
	before := a.raised
	if data.Is(word.Secret) {
		a.raise(rule.SendSecret, host, "")
	} else {
		a.raise(rule.Upload, host, host)
	}
	a.note(Sends, host, host, before)
}

// sendStream judges a program's output leaving for a host. Text that the command spells out is no upload.
func (a *assessor) sendStream(host string, data word.Word) {
	if !data.Known() || data.Is(word.Local|word.Secret) {
		a.send(host, data)
	} else {
		a.post(host, data)
	}
}

// post judges the body of a request.
func (a *assessor) post(host string, body word.Word) {
	before := a.raised
	switch {
	case isLocal(host):
	case body.Is(word.Local), body.Is(word.Secret) && !isMeantFor(body, host):
		a.send(host, body)
	default:
		if program.OneOf(messageHosts, host) {
			a.raise(rule.SendMessage, host, host)
		}
		a.note(Sends, host, host, before)
	}
}

// isKnownRegistry reports whether an address is on this machine, or is a language's own registry or a well-known mirror.
func isKnownRegistry(address string) bool {
	const registries = "pypi.org|*.pypi.org|*.pythonhosted.org|*.pytorch.org|pypi.nvidia.com|*.npmjs.org|registry.yarnpkg.com|npm.pkg.github.com|" +
		"registry.npmmirror.com|*.tuna.tsinghua.edu.cn|mirrors.aliyun.com|rubygems.org|proxy.golang.org|goproxy.io|goproxy.cn|direct|off"
	first, _, _ := strings.Cut(address, ",")
	host := hostOf(first)
	return isLocal(host) || program.OneOf(registries, host) && !strings.HasPrefix(address, "http:")
}
