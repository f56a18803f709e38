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
	"syscall"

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
	if err := json.Unmarshal(reply, &out); err != nil {
		return *new(Out), fmt.Errorf("the daemon's answer cannot be read: %w", err)
	}
	return out, nil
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
	conn, err := s.dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	// A daemon that refuses a large body answers without reading it, so read even if the write fails.
	_, writeErr := conn.Write(request)
	var reply bytes.Buffer
	_, readErr := reply.ReadFrom(conn)
	if err := errors.Join(writeErr, readErr); err != nil {
		return reply.Bytes(), fmt.Errorf("lost the connection to the sayso daemon; start it again (%w)", err)
	}
	return reply.Bytes(), nil
}

func (s Socket) dial() (*os.File, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("open a socket: %w", err)
	}
	if err = syscall.SetNonblock(fd, true); err == nil {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: string(s)})
	}
	if err == nil {
		return os.NewFile(uintptr(fd), string(s)), nil
	}
	_ = syscall.Close(fd)
	if errors.Is(err, syscall.EAGAIN) {
		return nil, errors.New("the sayso daemon takes no connections; restart it")
	}
	return nil, fmt.Errorf("%w (%s: %w); start it with `sayso serve`", ErrNotRunning, string(s), err)
}
