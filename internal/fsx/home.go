package fsx

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Home gives a Tree the folders of one person, which lie all over the disk, as if they were
// one project. A name such as ".claude/agents" stays the same wherever that folder really is.
//
// Links may lead anywhere, since dotfile tools make them. What they lead to is named "~/PATH"
// in the home folder, and "@/PATH" outside it.
type Home struct {
	// Dir is the home folder.
	Dir string
	// Mounts has the absolute path of each folder or file by its name. The longest name wins.
	Mounts map[string]string
}

const (
	homeName = "~"
	diskName = "@" // followed by the drive's letter on Windows
)

var homes sync.Map // a Tree's root to its *Home

// Mount makes OpenTree(root) give the folders of home from now on. Any other name is in root,
// which need not exist.
func Mount(root string, home *Home) { homes.Store(root, home) }

// HomeAt returns what is mounted at root, or nil for a project.
func HomeAt(root string) *Home {
	mounted, _ := homes.Load(filepath.Clean(root))
	home, _ := mounted.(*Home)
	return home
}

// HomeOf returns the home that a Tree or an Overlay holds, or nil for any other files.
func HomeOf(files fs.FS) *Home {
	if tree, ok := files.(interface{ Home() *Home }); ok {
		return tree.Home()
	}
	return nil
}

// Home is nil for a project's Tree.
func (t *Tree) Home() *Home { return t.home }

// Path returns where a name is, with no link followed. It reports false for a name below no mount.
func (h *Home) Path(name string) (file string, mounted bool) {
	for at := name; at != "." && at != "/"; at = path.Dir(at) {
		dir, mounted := h.Mounts[at]
		if !mounted && !strings.Contains(at, "/") {
			dir, mounted = h.beyondMounts(at)
		}
		if mounted {
			return filepath.Join(dir, filepath.FromSlash(name[len(at):])), true
		}
	}
	return name, false
}

func (h *Home) beyondMounts(top string) (dir string, ok bool) {
	drive, onDisk := strings.CutPrefix(top, diskName)
	switch {
	case top == homeName:
		return h.Dir, true
	case onDisk && drive == "":
		return string(filepath.Separator), true
	}
	return drive + `:\`, onDisk && filepath.VolumeName(drive+":") != ""
}

// Name is the reverse of Path. For a file below no mount it gives a name with "~" or "@".
func (h *Home) Name(file string) string {
	name, shortest := "", len(file)+1
	for mount, dir := range h.Mounts {
		rest, inside := strings.CutPrefix(file, dir)
		if !inside || rest != "" && rest[0] != filepath.Separator {
			continue
		}
		candidate := mount + filepath.ToSlash(rest)
		if back, _ := h.Path(candidate); back == file && (len(rest) < shortest || len(rest) == shortest && candidate < name) {
			name, shortest = candidate, len(rest)
		}
	}
	if name != "" {
		return name
	}
	if rest, inside := Within(h.Dir, file); inside {
		return path.Join(homeName, rest)
	}
	drive := filepath.VolumeName(file)
	return diskName + strings.TrimSuffix(drive, ":") + filepath.ToSlash(file[len(drive):])
}

// IsBeyondMounts reports whether a home's name is one with "~" or "@".
func IsBeyondMounts(name string) bool {
	return strings.HasPrefix(name, homeName) || strings.HasPrefix(name, diskName)
}

// Show spells a name as its owner knows it: from "~", or else in full. A nil Home leaves it as it is.
func (h *Home) Show(name string) string {
	if h == nil {
		return name
	}
	file, mounted := h.Path(name)
	if rest, inside := Within(h.Dir, file); mounted && inside {
		return path.Join(homeName, rest)
	}
	return filepath.ToSlash(file)
}

// followed returns the home with the links on the way to each mount followed. A mount that is a
// link to a folder keeps its name too, unless another mount has a name for that folder.
func (h *Home) followed() *Home {
	onDisk := &Home{Dir: followLinks(h.Dir), Mounts: make(map[string]string, len(h.Mounts))}
	for name, file := range h.Mounts {
		onDisk.Mounts[name] = filepath.Join(followLinks(filepath.Dir(file)), filepath.Base(file))
	}
	for _, name := range slices.Sorted(maps.Keys(onDisk.Mounts)) {
		if link := onDisk.Mounts[name]; IsLink(link) && IsFolder(link) {
			if target := followLinks(link); IsBeyondMounts(onDisk.Name(target)) {
				onDisk.Mounts[name] = target
			}
		}
	}
	return onDisk
}

// followLinks follows the links in as much of a path as exists.
func followLinks(file string) string {
	target, err := filepath.EvalSymlinks(file)
	if os.IsNotExist(err) && file != filepath.Dir(file) {
		return filepath.Join(followLinks(filepath.Dir(file)), filepath.Base(file))
	} else if err != nil {
		return file
	}
	return target
}

// NameOf returns a home's name for a path on disk, with the links in its folder followed.
func (t *Tree) NameOf(file string) string {
	return t.onDisk.Name(filepath.Join(followLinks(filepath.Dir(file)), filepath.Base(file)))
}

// isMount reports whether a name is one of a home's mounts, whose parent is no real folder.
func (t *Tree) isMount(name string) bool { return t.home != nil && t.home.Mounts[name] != "" }

// Parent returns the name of the folder that really holds a file.
func (t *Tree) Parent(name string) string {
	if t.isMount(name) {
		return t.onDisk.Name(filepath.Dir(t.Abs(name)))
	}
	return path.Dir(name)
}

// MakePrivate makes the root of a home's Tree, closed to other users and hidden from git. It
// holds backups of files that may have tokens in them.
func (t *Tree) MakePrivate() error {
	if err := HideFromGit(t.root); err != nil {
		return err
	}
	return os.Chmod(t.root, 0o700)
}

// Files returns the files of the project or the home at root. A project's links are not checked.
func Files(root string) fs.FS {
	if HomeAt(root) == nil {
		return os.DirFS(root)
	}
	tree, _ := OpenTree(root) // a home always opens
	return tree
}

// PathIn returns the system's path for a name in the project or the home at root.
func PathIn(root, name string) string {
	if home := HomeAt(root); home != nil {
		if file, mounted := home.Path(name); mounted {
			return file
		}
	}
	return filepath.Join(root, filepath.FromSlash(name))
}
