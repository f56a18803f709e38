package checkpoint

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// entry is one file, link or folder.
type entry struct {
	path  string
	mode  uint32 // as from stat, with the type
	stamp stamp
}

// stamp changes whenever a file does. The zero stamp matches nothing.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

func (e entry) kind() uint32 { return e.mode & unix.S_IFMT }
func (e entry) isDir() bool  { return e.kind() == unix.S_IFDIR }
func (e entry) isLink() bool { return e.kind() == unix.S_IFLNK }
func (e entry) isFile() bool { return e.kind() == unix.S_IFREG }

func (e entry) perm() fs.FileMode {
	perm := fs.FileMode(e.mode) & fs.ModePerm
	for bit, flag := range map[uint32]fs.FileMode{unix.S_ISUID: fs.ModeSetuid, unix.S_ISGID: fs.ModeSetgid, unix.S_ISVTX: fs.ModeSticky} {
		if e.mode&bit != 0 {
			perm |= flag
		}
	}
	return perm
}

// state is what a walk found.
type state struct {
	entries []entry // each folder before what it holds
	targets []string
	// skipped paths existed and were left out, so a restore must not take them for new.
	skipped []string
	// blocked are the skipped paths that could not be saved. They are not stored.
	blocked []string
}

func (st *state) byPath() map[string]entry {
	m := make(map[string]entry, len(st.entries))
	for _, e := range st.entries {
		m[e.path] = e
	}
	return m
}

// manifest holds what a git tree cannot: exact modes, folders, and what the walk covered.
// A record is a tag or an octal mode, a space, a path and a NUL.
func (st *state) manifest() []byte {
	var b []byte
	end := func(p string) { b = append(append(append(b, ' '), p...), 0) }
	for _, p := range st.targets {
		b = append(b, "target"...)
		end(p)
	}
	for _, p := range st.skipped {
		b = append(b, "skipped"...)
		end(p)
	}
	for _, e := range st.entries {
		b = strconv.AppendUint(b, uint64(e.mode), 8)
		end(e.path)
	}
	return b
}

var errDamaged = errors.New("the checkpoint's list of files is damaged")

func parseManifest(text string) (*state, error) {
	st := &state{}
	for rec := range strings.SplitSeq(strings.TrimSuffix(text, "\x00"), "\x00") {
		switch tag, p, _ := strings.Cut(rec, " "); tag {
		case "":
		case "target":
			st.targets = append(st.targets, p)
		case "skipped":
			st.skipped = append(st.skipped, p)
		default:
			mode, err := strconv.ParseUint(tag, 8, 32)
			if err != nil {
				return nil, errDamaged
			}
			st.entries = append(st.entries, entry{path: p, mode: uint32(mode)})
		}
	}
	return st, nil
}

const stampSize = 4 * 8

// appendStamps adds each entry's stamp, in order.
func (st *state) appendStamps(b []byte) []byte {
	for _, e := range st.entries {
		for _, n := range [...]uint64{uint64(e.stamp.size), uint64(e.stamp.modified), uint64(e.stamp.changed), e.stamp.inode} {
			b = binary.LittleEndian.AppendUint64(b, n)
		}
	}
	return b
}

func (st *state) readStamps(b []byte) error {
	if len(b) != stampSize*len(st.entries) {
		return errDamaged
	}
	for i := range st.entries {
		field := func(n int) uint64 { return binary.LittleEndian.Uint64(b[i*stampSize+n*8:]) }
		st.entries[i].stamp = stamp{int64(field(0)), int64(field(1)), int64(field(2)), field(3)}
	}
	return nil
}

// manifestName is the manifest's place in a tree. No path escapes to it.
const manifestName = "%manifest"

// treePath puts % before the names that git will not have in a tree.
func treePath(p string) string {
	names := strings.Split(p, "/")
	for i, name := range names {
		if strings.EqualFold(name, ".git") || strings.EqualFold(name, ".gitmodules") || strings.HasPrefix(name, "%") {
			names[i] = "%" + name
		}
	}
	return strings.Join(names, "/")
}
