package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	blanks = " \t\r\n"
	bom    = "\ufeff"
)

// document is a JSON settings file that is edited by splicing, so that all other bytes stay.
type document struct {
	text []byte
	// plain is text with its comments and byte order mark blanked. Offsets are the same in both.
	plain []byte
	root  *node
}

// node locates one value.
type node struct {
	key string // for a member of an object
	// from is where the member's key starts; start and end enclose the value.
	from, start, end int
	kind             byte // the value's first byte
	parent           *node
	children         []*node
}

func parseDocument(text []byte) (*document, error) {
	if len(bytes.Trim(text, blanks+bom)) == 0 {
		text = []byte("{}\n")
	}
	d := &document{text: text, plain: blankComments(text)}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(d.plain, new(json.RawMessage)); errors.As(err, &syntax) {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("line %d is not valid UTF-8 JSON (%w)", line, err)
	}
	decoder := json.NewDecoder(bytes.NewReader(d.plain))
	decoder.UseNumber()
	if d.root = d.scan(decoder, nil); d.root.kind != '{' {
		return nil, errors.New("it does not hold a JSON object")
	}
	return d, nil
}

// scan reads the next value of text that is known to be valid.
func (d *document) scan(decoder *json.Decoder, parent *node) *node {
	next := func() int {
		return len(d.plain) - len(bytes.TrimLeft(d.plain[decoder.InputOffset():], blanks+",:"))
	}
	n := &node{from: next(), parent: parent}
	if parent != nil && parent.kind == '{' {
		key, _ := decoder.Token()
		n.key, _ = key.(string)
	}
	n.start = next()
	n.kind = d.plain[n.start]
	_, _ = decoder.Token()
	if n.kind == '{' || n.kind == '[' {
		for decoder.More() {
			n.children = append(n.children, d.scan(decoder, n))
		}
		_, _ = decoder.Token()
	}
	n.end = int(decoder.InputOffset())
	return n
}

func blankComments(text []byte) []byte {
	plain := slices.Clone(text)
	blank := func(from, to int) { copy(plain[from:], bytes.Repeat([]byte(" "), to-from)) }
	if bytes.HasPrefix(plain, []byte(bom)) {
		blank(0, len(bom))
	}
	inString := false
	for i := 0; i < len(plain); i++ {
		switch rest := plain[i:]; {
		case rest[0] == '"':
			inString = !inString
		case inString && rest[0] == '\\':
			i++
		case inString:
		case bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			blank(i, i+len(comment))
		case bytes.HasPrefix(rest, []byte("/*")):
			if comment, _, closed := bytes.Cut(rest[2:], []byte("*/")); closed {
				blank(i, i+len(comment)+4)
			}
		}
	}
	return plain
}

// get returns the member with the key, or nil. As in JavaScript, the last of two wins.
func (n *node) get(key string) *node {
	for _, child := range slices.Backward(n.items()) {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// valueOf decodes a node, and reports whether it is there and fits T.
func valueOf[T any](d *document, n *node) (v T, ok bool) {
	ok = n != nil && n.kind != 'n' && json.Unmarshal(d.plain[n.start:n.end], &v) == nil
	return v, ok
}

// add appends a value to an array, or with a key to an object, in the file's own layout.
// Like remove, it makes all nodes stale.
func (d *document) add(to *node, key string, value any) error {
	eol, unit := d.layout()
	margin := d.margin(to.start)
	lead := eol + margin + unit
	item, err := encode(value, margin+unit, unit)
	if err != nil {
		return err
	}
	item = strings.ReplaceAll(item, "\n", eol)
	if key != "" {
		item = `"` + key + `": ` + item
	}
	closer := to.end - 1
	at := len(bytes.TrimRight(d.text[:closer], blanks))
	if len(to.children) == 0 {
		return d.set(d.text[:at], []byte(lead+item+eol+margin), d.text[closer:])
	}
	last := to.children[len(to.children)-1].end
	return d.set(d.text[:last], []byte(","), d.text[last:at], []byte(lead+item), d.text[at:])
}

// remove takes out a node with the blanks before it and one comma, which undoes add.
func (d *document) remove(n *node) error {
	siblings := n.parent.children
	from := len(bytes.TrimRight(d.text[:n.from], blanks))
	if afterComment := d.plain[from-1] == ' '; afterComment && !d.endsLine(n.end) {
		from = n.from // the line break that closes the comment must stay
	}
	switch i := slices.Index(siblings, n); {
	case i > 0:
		comma := bytes.LastIndexByte(d.plain[:n.from], ',')
		return d.set(d.text[:comma], d.text[comma+1:from], d.text[n.end:])
	case len(siblings) > 1:
		comma := n.end + bytes.IndexByte(d.plain[n.end:], ',')
		return d.set(d.text[:from], d.text[n.end:comma], d.text[comma+1:])
	default:
		return d.set(d.text[:from], d.text[n.end:])
	}
}

func (d *document) endsLine(at int) bool {
	rest, _, _ := bytes.Cut(d.text[at:], []byte("\n"))
	return len(bytes.Trim(rest, blanks+",")) == 0
}

func (d *document) set(parts ...[]byte) error {
	edited, err := parseDocument(slices.Concat(parts...))
	if err == nil {
		*d = *edited
	}
	return err
}

// layout returns the file's line ending and one level of its indentation.
func (d *document) layout() (eol, unit string) {
	if len(d.root.children) > 0 {
		unit = d.margin(d.root.children[0].from)
	}
	if unit == "" {
		unit = "  "
	}
	return lineEnding(d.text), unit
}

// margin is the indentation of the line that holds the offset.
func (d *document) margin(at int) string {
	line := d.text[bytes.LastIndexByte(d.text[:at], '\n')+1 : at]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func lineEnding(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// encode writes JSON that leaves a command's > and & readable.
func encode(value any, margin, unit string) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin, unit)
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}
