// Package checkpoint saves a workspace before an agent changes it, and puts it back.
//
// Each workspace has a bare git repository of its own in the store. Files are walked, read and
// written here, and git only keeps the bytes, so no setting, attribute or filter can alter them.
// The project's own .git is never read or written.
package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sayso/approvals/mask"
)

// The limits of a Store that sets none.
const (
	DefaultMaxBytes = 512 << 20
	DefaultKeep     = 100
)

const (
	maxFiles = 100_000
	// A file over this share of the cap is saved only when an action names it.
	largeFileShare = 16
	maxLabel       = 200
)

// ErrNotFound reports an id that no checkpoint has.
var ErrNotFound = errors.New("there is no such checkpoint; `sayso checkpoints list --all` shows them")

// Store holds checkpoints. Any number of processes may use one at once.
type Store struct {
	Dir string
	// MaxBytes caps the size of the files in one checkpoint.
	MaxBytes int64
	// Keep is how many checkpoints each workspace keeps.
	Keep int
}

// Checkpoint is one saved state of a workspace.
type Checkpoint struct {
	ID        string    `json:"id"`
	Workspace string    `json:"workspace"`
	Time      time.Time `json:"time"`
	// Label says what was about to happen. Its secrets are masked.
	Label string `json:"label"`
	Job   string `json:"job,omitempty"`
	Files int    `json:"files"`
	// Partial is set when the workspace was over the cap, so that only the targets were saved.
	Partial bool `json:"partial,omitempty"`
	// Unsaved are the targets that could not be saved whole.
	Unsaved []string `json:"unsaved,omitempty"`
}

func (s Store) maxBytes() int64 { return cmp.Or(s.MaxBytes, DefaultMaxBytes) }

// Take saves the files of the workspace that git would not ignore, and all of the targets, which
// are absolute paths as from Targets. A target that cannot be saved is listed in Unsaved and is
// no error: a caller that promised an undo must look there.
func (s Store) Take(ctx context.Context, workspace string, targets []string, label, job string) (Checkpoint, error) {
	root, err := resolveWorkspace(workspace)
	if err != nil {
		return Checkpoint{}, err
	}
	r, err := s.open(ctx, root)
	if err != nil {
		return Checkpoint{}, err
	}
	defer r.close()

	plan := s.planTargets(ctx, root, targets)
	cp := Checkpoint{Label: label, Job: job, Unsaved: plan.unsaved}
	w := s.newWalker(root, plan.targets)
	w.ignores = r.ignored
	state, err := w.walk(ctx)
	if errors.Is(err, errOverCap) {
		cp.Partial = true
		state, err = s.newWalker(root, plan.targets).only().walk(ctx)
	}
	if err != nil {
		return Checkpoint{}, fmt.Errorf("cannot take a checkpoint of %s: %w", root, err)
	}
	snap, err := r.save(ctx, state)
	if err != nil {
		return Checkpoint{}, fmt.Errorf("cannot take a checkpoint of %s: %w", root, err)
	}
	if cp, err = r.record(cp, state, snap); err != nil {
		return Checkpoint{}, err
	}
	s.tidy(ctx, r)
	return cp, nil
}

// record adds a checkpoint of a saved state to the catalog.
func (r *repo) record(cp Checkpoint, st *state, snap snapshot) (Checkpoint, error) {
	cp.ID, cp.Workspace, cp.Time = newID(), r.workspace, time.Now()
	if cp.Label = mask.Text(cp.Label); len(cp.Label) > maxLabel {
		cp.Label = strings.ToValidUTF8(cp.Label[:maxLabel], "") + "…"
	}
	for _, e := range st.entries {
		if !e.isDir() {
			cp.Files++
		}
	}
	r.catalog.Records = append(r.catalog.Records, record{cp, snap})
	return cp, r.writeCatalog()
}

// List returns the checkpoints of a workspace, or with "" of all workspaces, newest first.
func (s Store) List(workspace string) ([]Checkpoint, error) {
	dirs := s.repoDirs()
	if workspace != "" {
		dirs = []string{s.repoDir(resolve(workspace))}
	}
	var list []Checkpoint
	for _, dir := range dirs {
		c, err := readCatalog(dir)
		if err != nil {
			return nil, err
		}
		for _, rec := range slices.Backward(c.Records) {
			list = append(list, rec.Checkpoint)
		}
	}
	if len(dirs) > 1 {
		slices.SortStableFunc(list, func(a, b Checkpoint) int { return b.Time.Compare(a.Time) })
	}
	return list, nil
}

// Find returns the checkpoint with this id, in whichever workspace.
func (s Store) Find(id string) (Checkpoint, error) {
	var damage error
	for _, dir := range s.repoDirs() {
		c, err := readCatalog(dir)
		damage = cmp.Or(damage, err)
		if rec, ok := c.find(id); ok {
			return rec.Checkpoint, nil
		}
	}
	return Checkpoint{}, cmp.Or(damage, ErrNotFound)
}

func resolveWorkspace(workspace string) (string, error) {
	root := resolve(workspace)
	home, _ := os.UserHomeDir()
	if !filepath.IsAbs(workspace) || root == "/" || home != "" && root == resolve(home) {
		return "", fmt.Errorf("%q is not a project's folder, so it has no checkpoints; start the agent in one", workspace)
	}
	return root, nil
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(p string) string {
	if resolved, err := filepath.EvalSymlinks(p); err == nil {
		return resolved
	}
	p = filepath.Clean(p)
	if parent := filepath.Dir(p); parent != p {
		return filepath.Join(resolve(parent), filepath.Base(p))
	}
	return p
}
