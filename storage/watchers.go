package storage

import "sync"

// watchers fans the topics of committed transactions out within one process.
type watchers struct {
	mu     sync.Mutex
	topics map[string]map[chan struct{}]struct{}
}

// Watch implements kv.Store.
func (w *watchers) Watch(topic string) (changed <-chan struct{}, stop func()) {
	c := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.topics == nil {
		w.topics = map[string]map[chan struct{}]struct{}{}
	}
	if w.topics[topic] == nil {
		w.topics[topic] = map[chan struct{}]struct{}{}
	}
	w.topics[topic][c] = struct{}{}
	return c, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.topics[topic], c); len(w.topics[topic]) == 0 {
			delete(w.topics, topic)
		}
	}
}

func (w *watchers) signal(topics ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, topic := range topics {
		wake(w.topics[topic])
	}
}

// signalAll makes up for signals that may have been missed.
func (w *watchers) signalAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, watching := range w.topics {
		wake(watching)
	}
}

func wake(watching map[chan struct{}]struct{}) {
	for c := range watching {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}

// aftermath is what a transaction leaves to be done if it commits.
type aftermath struct {
	topics []string
	calls  []func()
}

func (a *aftermath) Notify(topic string) { a.topics = append(a.topics, topic) }

func (a *aftermath) OnCommit(fn func()) { a.calls = append(a.calls, fn) }

func (a *aftermath) committed(w *watchers) {
	w.signal(a.topics...)
	for _, fn := range a.calls {
		fn()
	}
}
