package process

import (
	"os/exec"

	"golang.org/x/sys/unix"
)

// adopt can do nothing on macOS, where an orphan that has also left its process group is out of reach.
func adopt(*exec.Cmd) error { return nil }

func list() []entry {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	entries := make([]entry, len(all))
	for i, p := range all {
		entries[i] = entry{pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid)}
	}
	return entries
}
