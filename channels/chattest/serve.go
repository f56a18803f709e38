package chattest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve runs the handler, on loopback or in memory, until the test ends.
// The contexts of its requests end then too.
func (s *Stage) Serve(handler http.Handler) {
	s.T.Helper()
	listener := s.listen()
	s.URL = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler:     withWholeBody(handler),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	s.T.Cleanup(func() {
		cancel()
		server.Close()
		serving.Wait()
		if s.options.Simulated {
			time.Sleep(time.Second) // net/http lingers on a connection before it closes it
		}
	})
}

func (s *Stage) listen() net.Listener {
	if s.options.Simulated {
		s.pipes = &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
		return s.pipes
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.T.Fatal(err)
	}
	return listener
}

// withWholeBody reads the request first: only then does net/http notice that a
// client has gone, and a client that is cut off midway has asked for nothing.
func withWholeBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

// Dial connects to the fake, whatever the address.
func (s *Stage) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if s.pipes == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", s.URL[len("http://"):])
	}
	near, far := net.Pipe()
	select {
	case s.pipes.conns <- far:
		return near, nil
	case <-s.pipes.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

// Object is a JSON object on the wire.
type Object = map[string]any

// Response is a fake's answer to a call.
type Response struct {
	Status int
	Header http.Header
	Body   Object
}

func (r Response) Write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.Status)
	_ = json.NewEncoder(w).Encode(r.Body) // the client may have gone
}

// BadGateway answers as a proxy does when the service behind it is down.
func BadGateway(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(http.StatusBadGateway)
	_, _ = io.WriteString(w, "<html><body><h1>502 Bad Gateway</h1></body></html>")
}
