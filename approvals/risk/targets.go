package risk

import (
	"path"
	"slices"
	"strings"

	"sayso/approvals/risk/place"
	"sayso/approvals/risk/word"
)

// locate makes a path absolute and clean. One whose start cannot be worked out begins with word.Unknown.
func (a *assessor) locate(w word.Word) string {
	p := a.uncleaned(w)
	if len(p) > maxPathSize {
		// No system call takes such a path, but a clean one keeps what it names.
		return cut(cleanPath(p), maxPathSize)
	}
	return cleanPath(p)
}

func (a *assessor) uncleaned(w word.Word) string {
	if path.IsAbs(w.Text) || strings.HasPrefix(w.Text, word.Unknown) {
		return w.Text
	}
	return a.dir + "/" + w.Text
}

func cleanPath(p string) string {
	if !path.IsAbs(p) {
		_, rest, _ := strings.Cut(p, "/")
		return strings.TrimSuffix(word.Unknown+path.Clean("/"+rest), "/")
	}
	p = path.Clean(p)
	for _, alias := range [...]string{"/proc/self/root", "/proc/1/root", "/System/Volumes/Data"} {
		if place.Within(p, alias) {
			return path.Clean("/" + p[len(alias):])
		}
	}
	return p
}

// targets lists the paths that a word stands for: as it is written, then through links and as its glob matches.
// Unless follow is set, a link at the end of the path stands for itself, as it does for rm.
func (a *assessor) targets(w word.Word, follow bool) []string {
	if !a.spend(stepCost + len(w.Text)/stepCost) {
		return []string{word.Unknown}
	}
	p := a.locate(w)
	all := []string{p}
	if !path.IsAbs(p) {
		return all
	}
	follow = follow || strings.HasSuffix(w.Text, "/") || strings.HasSuffix(w.Text, "/.")
	add := func(p string) {
		if !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	add(a.throughMadeLinks(p, follow))
	if a.files == nil || a.looks <= 0 {
		return all
	}
	add(a.throughLinks(a.uncleaned(w), follow))
	if w.Glob && !w.Is(word.Found) {
		for _, match := range a.matches(p) {
			// A match adds to what the glob says only if it is special.
			if real := a.throughLinks(match, follow); real != match || a.places.Mark(match) != place.None && !a.isFolder(match) {
				add(real)
			}
		}
	}
	return all
}

// throughMadeLinks follows the links that earlier commands of the action made.
func (a *assessor) throughMadeLinks(p string, follow bool) string {
	for hops := 0; len(a.links) > 0 && hops < maxLinks; hops++ {
		link := p
		if !follow {
			link = path.Dir(p)
		}
		for len(link) > 1 && a.links[link] == "" {
			link = link[:max(strings.LastIndexByte(link, '/'), 0)]
		}
		if len(link) <= 1 {
			break
		}
		p = cleanPath(a.links[link] + p[len(link):])
	}
	return p
}

// rootAlias is a known folder that is itself reached through a link.
type rootAlias struct{ real, known string }

// throughLinks follows the links on the disk. A path in the workspace or home keeps that folder's known name.
func (a *assessor) throughLinks(p string, follow bool) string {
	if a.looks--; a.looks < 0 || strings.HasPrefix(p, "/dev/") || strings.HasPrefix(p, "/proc/") {
		return cleanPath(p)
	}
	var real string
	if dir, name := path.Split(p); follow || name == ".." {
		real = a.files.Resolve(p)
	} else {
		real = path.Join(a.files.Resolve(dir), name)
	}
	if real == path.Clean(p) {
		return real
	}
	if a.realRoots == nil {
		for _, known := range slices.Concat([]string{a.places.Workspace}, a.places.Protected, []string{a.places.Home}) {
			if known != "" {
				a.realRoots = append(a.realRoots, rootAlias{a.files.Resolve(known), known})
			}
		}
	}
	for _, root := range a.realRoots {
		if place.Within(real, root.real) {
			return path.Join(root.known, real[len(root.real):])
		}
	}
	return real
}

const (
	maxListed  = 2000
	maxMatches = 200
)

// matches lists the files on the disk that a glob matches, up to a limit.
func (a *assessor) matches(glob string) []string {
	found := []string{"/"}
	for segment := range strings.SplitSeq(glob[1:], "/") {
		var deeper []string
		for _, dir := range found {
			if !place.IsGlob(segment) {
				deeper = append(deeper, path.Join(dir, segment))
				continue
			}
			if a.looks--; a.looks < 0 {
				return nil
			}
			names := a.files.List(dir, maxListed)
			slices.Sort(names)
			for _, name := range names {
				if len(deeper) < maxMatches && place.Matches(segment, name) {
					deeper = append(deeper, path.Join(dir, name))
				}
			}
		}
		found = deeper
	}
	return found
}

// isFolder reports whether the disk shows a folder with something in it.
func (a *assessor) isFolder(p string) bool {
	a.looks--
	return a.files != nil && a.looks >= 0 && len(a.files.List(p, 1)) > 0
}

// remember keeps what a file will hold, for the commands that follow.
func (a *assessor) remember(p string, contents word.Word) {
	if a.made == nil {
		a.made = map[string]word.Word{}
	}
	a.made[p] = contents
}

// mark says what is kept at a path. A folder that cannot be worked out might be the home folder.
func (a *assessor) mark(p string) place.Mark { return a.places.Mark(a.supposingHome(p)) }

func (a *assessor) supposingHome(p string) string {
	if rest, ok := strings.CutPrefix(p, word.Unknown); ok {
		return a.home() + rest
	}
	return p
}

// isOwn reports whether a path lies where the agent may work freely.
func (a *assessor) isOwn(p string) bool {
	zone := a.places.Zone(p)
	return zone == place.Workspace || zone == place.Temp || zone == place.Stream
}

// noteFile records an effect on a file.
func (a *assessor) noteFile(verb Verb, p string, before int) {
	outside := ""
	if verb != Reads && !a.isOwn(p) {
		outside = a.onHost(path.Dir(p))
	}
	if path.IsAbs(p) && a.places.Zone(p) != place.Stream {
		a.note(verb, a.onHost(p), outside, before)
	}
}
