package process

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
)

// Output keeps the start and the end of what is written to it. It is safe for concurrent use.
type Output struct {
	// Head and Tail are how many bytes of each to keep.
	Head, Tail int

	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	n := min(len(p), o.Head-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, last(p[n:], o.Tail)...)
	if len(o.tail) > 2*o.Tail {
		o.tail = append(o.tail[:0], last(o.tail, o.Tail)...)
	}
	return len(p), nil
}

// String returns valid UTF-8, with a line that says how much was left out. It cuts between words,
// so that no half of a secret is left for masking to miss.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	head, tail, gap := o.head, last(o.tail, o.Tail), ""
	if int64(len(head)+len(tail)) < o.total {
		head = head[:bytes.LastIndexAny(head, " \n")+1]
		tail = tail[bytes.IndexAny(tail, " \n")+1:]
		gap = fmt.Sprintf("\n[%d bytes left out]\n", o.total-int64(len(head)+len(tail)))
	}
	return strings.ToValidUTF8(string(head)+gap+string(tail), "\uFFFD")
}

func last(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }
