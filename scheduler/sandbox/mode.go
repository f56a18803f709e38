// Package sandbox confines a process with bubblewrap. The process sees only the paths that are
// mounted for it, and reaches the network only through a proxy that knows the allowed hosts.
package sandbox

import "fmt"

// Mode is how much a process may touch.
type Mode string

// The modes, tightest first.
const (
	ReadOnly       Mode = "read-only"
	WorkspaceWrite Mode = "workspace-write"
	FullAccess     Mode = "full-access"
)

// Confined reports whether the mode needs a sandbox.
func (m Mode) Confined() bool { return m != FullAccess }

// Validate refuses an unknown mode.
func (m Mode) Validate() error {
	if m != ReadOnly && m != WorkspaceWrite && m != FullAccess {
		return fmt.Errorf("%q is not %q, %q or %q", m, ReadOnly, WorkspaceWrite, FullAccess)
	}
	return nil
}
