package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// path resolves the spellings that agents' file tools take besides plain paths.
func (p *payload) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "file://"); ok {
		return filePath(rest)
	}
	if name == "~" || strings.HasPrefix(name, "~/") {
		return cmp.Or(p.base.Home, "~") + name[1:]
	}
	return name
}

// filePath decodes what follows "file://".
func filePath(url string) string {
	url = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(url)
	if end := strings.IndexAny(url, "?#"); end >= 0 {
		url = url[:end]
	}
	_, url, _ = strings.Cut(strings.TrimRight(url, " "), "/") // drops the host
	return filepath.Clean("/" + unescape(url))
}

// geminiFile is the file that Gemini CLI opens for a name. It drops NULs, and a leading @ unless a
// file really has it, and then decodes the path as it would a URL.
func geminiFile(dir, name string) string {
	name = strings.ReplaceAll(name, "\x00", "")
	if rest, marked := strings.CutPrefix(name, "@"); marked && rest != "" {
		first, _, _ := strings.Cut(rest, "/")
		if !exists(dir, "@"+cmp.Or(first, rest)) {
			name = strings.TrimLeft(rest, `/\`)
		}
	}
	if strings.Contains(name, "%") {
		name = unescape(filepath.Clean(name))
	}
	return name
}

// geminiWouldGuess reports whether an edit could end up in another file: Gemini CLI decodes a relative
// path twice, and if nothing is there, searches the project for a path that ends the same.
func geminiWouldGuess(dir, path string) bool {
	return !filepath.IsAbs(path) && (unescape(path) != path || !exists(dir, path))
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// unescape decodes each %XX. net/url would slow the start of the hook.
func unescape(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '%' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				b, i = byte(n), i+2
			}
		}
		out = append(out, b)
	}
	return string(out)
}
