package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"sayso/approvals"
	"sayso/bot/api"
)

// ErrNotRunning reports that nothing listens where the daemon should.
var ErrNotRunning = errors.New("the sayso daemon is not running")

// Transport carries one call to the daemon. If nothing listens, its error wraps ErrNotRunning.
type Transport interface {
	Post(ctx context.Context, path string, body []byte) (status int, reply []byte, err error)
}

// Call makes a call. An error that the daemon gave is an *api.Error.
func Call[In, Out any](ctx context.Context, t Transport, call api.Call[In, Out], in In) (out Out, err error) {
	body, err := appendJSON(make([]byte, 0, 1<<10), reflect.ValueOf(in))
	if err != nil {
		return out, err
	}
	status, reply, err := t.Post(ctx, string(call), body)
	if err != nil {
		return out, err
	}
	if status != 200 {
		failure := &api.Error{Status: status}
		if json.Unmarshal(reply, failure) != nil || failure.Message == "" {
			failure.Message = "the daemon answered with HTTP status " + strconv.Itoa(status)
		}
		return out, failure
	}
	if submitted, ok := any(&out).(*api.Submitted); ok && readPlainYes(reply, submitted) {
		return out, nil
	}
	if err := json.Unmarshal(reply, &out); err != nil {
		return *new(Out), fmt.Errorf("the daemon's answer cannot be read: %w", err)
	}
	return out, nil
}

// readPlainYes reads the answer to an ordinary action without encoding/json; see appendJSON.
func readPlainYes(reply []byte, into *api.Submitted) bool {
	version, starts := bytes.CutPrefix(reply, []byte(`{"outcome":"allowed","standing":"`))
	version, ends := bytes.CutSuffix(version, []byte("\"}\n"))
	if !starts || !ends || bytes.ContainsAny(version, `"\`) {
		return false
	}
	into.Outcome, into.Standing = approvals.Allowed, string(version)
	return true
}

// Socket is the Transport to a unix socket. It makes the system calls itself, because package net
// brings in the C library, whose loading would slow the hook before every tool call.
type Socket string

// Post implements Transport. HTTP/1.0 makes the reply end with the connection.
func (s Socket) Post(ctx context.Context, path string, body []byte) (int, []byte, error) {
	request := make([]byte, 0, len(body)+128)
	request = append(append(request, "POST "...), path...)
	request = strconv.AppendInt(append(request, " HTTP/1.0\r\nContent-Length: "...), int64(len(body)), 10)
	request = append(append(request, "\r\n\r\n"...), body...)

	raw, err := s.exchange(ctx, request)
	head, reply, whole := bytes.Cut(raw, []byte("\r\n\r\n"))
	if fields := bytes.SplitN(head, []byte(" "), 3); whole && len(fields) == 3 {
		if status, badStatus := strconv.Atoi(string(fields[1])); badStatus == nil {
			return status, reply, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return 0, nil, fmt.Errorf("the sayso daemon does not answer; restart it (%w)", ctx.Err())
	case err == nil:
		return 0, nil, errors.New("the sayso daemon hung up; look at its log, and start it again")
	}
	return 0, nil, err
}

func (s Socket) exchange(ctx context.Context, request []byte) ([]byte, error) {
	fd, err := s.dial()
	if err != nil {
		return nil, err
	}
	unsent, received := exchangeAtOnce(fd, request)
	if isWhole(received) {
		_ = syscall.Close(fd)
		return received, nil
	}
	conn := os.NewFile(uintptr(fd), string(s))
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	// A daemon that refuses a large body answers without reading it, so read even if the write fails.
	var writeErr error
	if len(unsent) > 0 {
		_, writeErr = conn.Write(unsent)
	}
	reply := bytes.NewBuffer(received)
	_, readErr := reply.ReadFrom(conn)
	if err := errors.Join(writeErr, readErr); err != nil {
		return reply.Bytes(), fmt.Errorf("lost the connection to the sayso daemon; start it again (%w)", err)
	}
	return reply.Bytes(), nil
}

// exchangeAtOnce does as much of an exchange as it can in a moment, without the runtime's poller.
// It leaves any error for the rest of the exchange to meet again.
func exchangeAtOnce(fd int, request []byte) (unsent, received []byte) {
	const momentMillis = 5
	if n, _ := syscall.Write(fd, request); n < len(request) {
		return request[max(n, 0):], nil
	}
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, momentMillis)
	received = make([]byte, 512)
	n, _ := syscall.Read(fd, received)
	return nil, received[:max(n, 0)]
}

// isWhole reports whether a reply is as long as it says.
func isWhole(raw []byte) bool {
	head, body, _ := bytes.Cut(raw, []byte("\r\n\r\n"))
	return len(body) > 0 && strings.Contains(string(head)+"\r\n", "\r\nContent-Length: "+strconv.Itoa(len(body))+"\r\n")
}

func (s Socket) dial() (int, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return 0, fmt.Errorf("open a socket: %w", err)
	}
	if err = syscall.SetNonblock(fd, true); err == nil {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: string(s)})
	}
	if err == nil {
		return fd, nil
	}
	_ = syscall.Close(fd)
	if errors.Is(err, syscall.EAGAIN) {
		return 0, errors.New("the sayso daemon takes no connections; restart it")
	}
	return 0, fmt.Errorf("%w (%s: %w); start it with `sayso serve`", ErrNotRunning, string(s), err)
}
