package risk

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Env is what an assessment may know beyond the action. With the zero Env it goes by the text alone.
type Env struct {
	// Files shows the real files. When nil, no script is read and no link is followed.
	Files Files
	// Protected are sayso's own folders and files, beyond the default ones under the action's home.
	Protected []string
	// Getenv reads the agent's environment, to tell what a command is aimed at. It may be nil.
	Getenv func(string) string
}

// Files is a read-only view of a file system. Paths are absolute.
type Files interface {
	// Read returns at most limit bytes from the start of a regular file.
	Read(path string, limit int) ([]byte, error)
	// Resolve follows the symbolic links in as much of the path as exists.
	Resolve(path string) string
	// List returns at most limit of the names in a folder.
	List(dir string, limit int) []string
}

// Disk is the real file system.
var Disk Files = disk{}

type disk struct{}

func (disk) Read(path string, limit int) ([]byte, error) {
	// Opening a device can itself do something, so look first; O_NONBLOCK covers a swap for a FIFO in between.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &os.PathError{Op: "read", Path: path, Err: os.ErrInvalid}
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, min(int64(limit), info.Size())))
}

const (
	maxLinks    = 40
	maxPathSize = 4096
)

func (disk) Resolve(path string) string {
	if len(path) > maxPathSize {
		return path
	}
	missing := ""
	for links := 0; links < maxLinks; {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(real, missing)
		}
		dir, name := filepath.Split(path)
		// A link to a file that is not there yet still decides where a write lands.
		if target, err := os.Readlink(path); err == nil {
			if path = target; !filepath.IsAbs(target) {
				path = dir + target
			}
			links++
			continue
		}
		if len(dir) <= 1 {
			break
		}
		path, missing = dir[:len(dir)-1], filepath.Join(name, missing)
	}
	return filepath.Join(path, missing)
}

func (disk) List(dir string, limit int) []string {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(limit)
	return names
}
