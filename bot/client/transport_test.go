package client

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sayso/approvals"
	"sayso/bot/api"
)

func serve(t *testing.T, handler http.HandlerFunc) Socket {
	dir, err := os.MkdirTemp("", "sayso") // t.TempDir is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), os.RemoveAll(dir) })
	return Socket(listener.Addr().String())
}

func TestBodiesOfAnySizeCrossTheSocketWhole(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	})
	for _, size := range []int{0, 1, 390, 400, 410, 512, 4 << 20} {
		body := strings.Repeat("x", size)
		if status, reply, err := echo.Post(t.Context(), "/", []byte(body)); status != 200 || string(reply) != body {
			t.Errorf("%d bytes: status %d, %d bytes back, %v", size, status, len(reply), err)
		}
	}
}

func TestASilentDaemonIsGivenUpAtTheLimit(t *testing.T) {
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := withLimit(t.Context(), time.Millisecond)
	defer cancel()
	if _, _, err := silent.Post(ctx, "/", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestTheShortWayToReadAYesLosesNoField(t *testing.T) {
	for reply, want := range map[string]api.Submitted{
		`{"outcome":"allowed","standing":"a.1"}`:               {Decision: approvals.Decision{Outcome: approvals.Allowed}, Standing: "a.1"},
		`{"outcome":"allowed","standing":"\u0061"}`:            {Decision: approvals.Decision{Outcome: approvals.Allowed}, Standing: "a"},
		`{"outcome":"allowed","standing":"a","via":"grant"}`:   {Decision: approvals.Decision{Outcome: approvals.Allowed, Via: approvals.ViaGrant}, Standing: "a"},
		`{"outcome":"refused","message":"No.","standing":"a"}`: {Decision: approvals.Decision{Outcome: approvals.Refused, Message: "No."}, Standing: "a"},
	} {
		daemon := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply+"\n") })
		got, err := Call(t.Context(), daemon, api.Submit, approvals.Submission{})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", reply, err, diff)
		}
	}
}
