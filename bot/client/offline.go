package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"sayso/approvals"
	"sayso/bot/api"
)

// memory is the standing file: a line with the version and whether checkpoints are on, which every
// check needs, and then JSON, which few do.
type memory struct {
	version     string
	checkpoints bool
	rest        []byte
}

const checkpointsMark = " checkpoints"

func (c *Client) recall() memory {
	if !c.remembers {
		return memory{}
	}
	// os.Open would start the runtime's poller; see withLimit.
	fd, err := syscall.Open(c.kept.Standing(), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return memory{} // a client with no memory is only stricter
	}
	f := os.NewFile(uintptr(fd), c.kept.Standing())
	defer f.Close()
	raw, _ := io.ReadAll(f)
	return parseMemory(raw)
}

func parseMemory(raw []byte) memory {
	line, rest, _ := bytes.Cut(raw, []byte("\n"))
	version, checkpoints := bytes.CutSuffix(line, []byte(checkpointsMark))
	return memory{string(version), checkpoints, rest}
}

// standing is nil for a client that has never heard from the daemon.
func (m memory) standing() *approvals.Standing {
	var s approvals.Standing
	if json.Unmarshal(m.rest, &s) != nil {
		return nil
	}
	return &s
}

// refresh fetches the standing, and reports whether it is now remembered.
func (c *Client) refresh(ctx context.Context, known *memory) bool {
	if !c.remembers {
		return false
	}
	s, err := Call(ctx, c.transport, api.Standing, api.None{})
	return err == nil && (s.Version == known.version || c.remember(s, known) == nil)
}

// forget drops a standing that is known to be out of date.
func (c *Client) forget() {
	if c.remembers {
		_ = os.Remove(c.kept.Standing())
	}
}

// Remember keeps a standing that was heard in another way.
func (c *Client) Remember(s approvals.Standing) error { return c.remember(s, &memory{}) }

func (c *Client) remember(s approvals.Standing, known *memory) error {
	line := s.Version
	if s.Checkpoints {
		line += checkpointsMark
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	raw := append([]byte(line+"\n"), encoded...)
	*known = parseMemory(raw)
	draft := c.kept.Standing() + "." + nonce()
	defer os.Remove(draft)
	if err := errors.Join(os.MkdirAll(c.kept.State, 0o700), os.WriteFile(draft, raw, 0o600)); err != nil {
		return err
	}
	return os.Rename(draft, c.kept.Standing())
}

func (c *Client) decideOffline(sub approvals.Submission, known memory, trouble error) approvals.Decision {
	d, entry := known.standing().Offline(sub, *sub.Seen, trouble.Error(), time.Now())
	if c.remembers {
		_ = c.addToBacklog(entry) // ordinary work goes on, on a full disk too
	}
	return d
}

func (c *Client) addToBacklog(e approvals.Entry) error {
	if err := os.MkdirAll(c.kept.State, 0o700); err != nil {
		return err
	}
	f, err := c.lockBacklog(syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer f.Close()
	return json.NewEncoder(f).Encode(e)
}

func (c *Client) lockBacklog(how int) (*os.File, error) {
	f, err := os.OpenFile(c.kept.Backlog(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), how); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// sendBacklog hands in what it can. The rest stays for the next contact.
func (c *Client) sendBacklog(ctx context.Context) {
	const batch = 500
	if info, err := os.Stat(c.kept.Backlog()); !c.remembers || err != nil || info.Size() == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, briefLimit/2)
	defer cancel()
	// An empty call first, so that checks stay cheap for as long as the daemon is away.
	if _, err := Call(ctx, c.transport, api.Backfill, api.Backlog{}); err != nil {
		return
	}
	f, err := c.lockBacklog(syscall.LOCK_EX | syscall.LOCK_NB)
	if err != nil {
		return
	}
	defer f.Close()
	unsent, err := io.ReadAll(f)
	if err != nil {
		return
	}
	for lines := range slices.Chunk(slices.Collect(bytes.Lines(unsent)), batch) {
		backlog, size := decodeBacklog(lines)
		if _, err := Call(ctx, c.transport, api.Backfill, backlog); err != nil && !isInvalid(err) {
			break
		}
		unsent = unsent[size:]
	}
	if f.Truncate(0) == nil {
		_, _ = f.Write(unsent)
	}
}

// decodeBacklog passes over a line that a crash cut short.
func decodeBacklog(lines [][]byte) (backlog api.Backlog, size int) {
	for _, line := range lines {
		size += len(line)
		var e approvals.Entry
		if json.Unmarshal(line, &e) == nil {
			backlog.Entries = append(backlog.Entries, e)
		}
	}
	return backlog, size
}

func isInvalid(err error) bool {
	failure, answered := errors.AsType[*api.Error](err)
	return answered && failure.Status == 400
}
