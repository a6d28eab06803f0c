package fsx

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
)

// ErrOutside refuses a path that leaves a Tree.
var ErrOutside = errors.New("it leads outside the project, or into .git")

// A Tree is a project's folder as an fs.FS. It refuses any name or link that leads out of the
// folder or into .git. Unlike os.Root it follows absolute links that stay inside, and tells
// where a link leads. It caches where folders are, so use a new Tree for each run.
type Tree struct {
	root     string
	home     *Home    // nil for a project
	onDisk   *Home    // home, with links followed
	folders  sync.Map // name to folder
	listings sync.Map // name to its entries, for overlays
}

type folder struct {
	target string
	exists bool
}

// OpenTree confines access to dir, or gives the home that is mounted there.
func OpenTree(dir string) (*Tree, error) {
	if home := HomeAt(dir); home != nil {
		return &Tree{root: filepath.Clean(dir), home: home, onDisk: home.followed()}, nil
	}
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	return &Tree{root: root}, err
}

// Abs returns the system's path for a name that Resolve returned.
func (t *Tree) Abs(name string) string {
	if t.home != nil {
		if file, mounted := t.onDisk.Path(name); mounted {
			return file
		}
	}
	return t.root + string(filepath.Separator) + filepath.FromSlash(name)
}

// Resolve follows the links in name. It returns the name of the file that
// they lead to, with a nil info if that does not exist yet.
func (t *Tree) Resolve(name string) (resolved string, info fs.FileInfo, err error) {
	return t.resolve(name, 0)
}

func (t *Tree) resolve(name string, links int) (string, fs.FileInfo, error) {
	const maxLinks = 16
	dir, base := path.Split(name)
	switch {
	case !fs.ValidPath(name) || InGit(base) || !filepath.IsLocal(base):
		return "", nil, &fs.PathError{Op: "open", Path: name, Err: ErrOutside}
	case links > maxLinks:
		return "", nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("its links go round in a circle")}
	case dir != "" && !t.isMount(name):
		parent, err := t.folder(dir[:len(dir)-1], links)
		if err != nil {
			return "", nil, err
		}
		if parent.target != dir[:len(dir)-1] {
			name = path.Join(parent.target, base)
		}
		if !parent.exists {
			return name, nil, nil
		}
	}
	info, err := os.Lstat(t.Abs(name))
	if errors.Is(err, fs.ErrNotExist) {
		return name, nil, nil
	} else if err != nil {
		return "", nil, &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return name, info, nil
	}
	target, err := t.linkTarget(name)
	if err != nil {
		return "", nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	resolved, info, err := t.resolve(target, links+1)
	if errors.Is(err, ErrOutside) {
		err = &fs.PathError{Op: "open", Path: name, Err: ErrOutside} // name the link, not its target
	}
	return resolved, info, err
}

func (t *Tree) linkTarget(name string) (string, error) {
	target, err := filepath.EvalSymlinks(t.Abs(name))
	if err != nil { // the target is missing, perhaps because we are about to write it
		if target, err = os.Readlink(t.Abs(name)); err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(t.Abs(name)), target)
		}
	}
	if t.home != nil {
		return t.NameOf(target), nil
	}
	target, err = filepath.Rel(t.root, target)
	return filepath.ToSlash(target), err
}

func (t *Tree) folder(name string, links int) (folder, error) {
	if known, ok := t.folders.Load(name); ok {
		return known.(folder), nil
	}
	resolved, info, err := t.resolve(name, links)
	if err != nil {
		return folder{}, err
	}
	if info != nil && !info.IsDir() {
		return folder{}, &fs.PathError{Op: "open", Path: name, Err: ErrNotFolder}
	}
	found := folder{target: resolved, exists: info != nil}
	// What lies in a missing folder is missing too, and costs no system call to find out.
	parent, known := t.folders.Load(path.Dir(name))
	if found.exists || known && parent.(folder).exists || !strings.Contains(name, "/") {
		t.folders.Store(name, found)
	}
	return found, nil
}

// ErrNotFolder refuses a path that goes through a file.
var ErrNotFolder = errors.New("a file is there, where a folder is needed")

func (t *Tree) existing(name string) (string, fs.FileInfo, error) {
	resolved, info, err := t.Resolve(name)
	if err == nil && info == nil {
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return resolved, info, err
}

// Stat implements fs.StatFS.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	_, info, err := t.existing(name)
	return info, err
}

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	resolved, _, err := t.existing(name)
	if err != nil {
		return nil, err
	}
	return Open(t.Abs(resolved), os.O_RDONLY, 0)
}

// Lstat implements fs.ReadLinkFS.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	file, err := t.Locate(name)
	if err != nil {
		return nil, err
	}
	return os.Lstat(file)
}

// ReadLink implements fs.ReadLinkFS. It gives the end of a chain of links,
// always as a relative path.
func (t *Tree) ReadLink(name string) (string, error) {
	target, _, err := t.Resolve(name)
	if err != nil || target == name {
		return "", cmp.Or(err, fs.ErrInvalid)
	}
	link, err := filepath.Rel(path.Dir(name), target)
	return filepath.ToSlash(link), err
}

// Locate returns the system's path for a name. A link in its last part is not
// followed, so that replacing or removing the link never touches its target.
func (t *Tree) Locate(name string) (string, error) {
	dir, _, err := t.Resolve(path.Dir(name))
	return t.Abs(path.Join(dir, path.Base(name))), err
}
