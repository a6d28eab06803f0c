package shell

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// maxLinks is the number of links after which Linux gives up on a path.
const maxLinks = 40

// Real returns the file that an absolute path leads to, following links and
// ".." as the system does. Unlike filepath.EvalSymlinks it accepts a path, or a
// link's target, that does not exist yet.
func Real(path string) string {
	volume := filepath.VolumeName(path)
	resolved := volume + string(filepath.Separator)
	pending := filepath.ToSlash(path[len(volume):])
	for links := 0; pending != ""; {
		var name string
		name, pending, _ = strings.Cut(pending, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			volume = filepath.VolumeName(target)
			resolved, target = volume+string(filepath.Separator), target[len(volume):]
		}
		pending = filepath.ToSlash(target) + "/" + pending
	}
	return resolved
}

// Join makes path absolute and clean. A ".." after a link leads to the parent
// of the link's target, which filepath.Join gets wrong.
func Join(dir, path string) string {
	if path = Native(dir, path); !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path
	}
	if last := strings.LastIndex(filepath.ToSlash(path)+"/", "/../"); last >= 0 {
		return filepath.Join(Real(path[:last+3]), path[last+3:])
	}
	return filepath.Clean(path)
}

// access describes op on each of words, leaving out streams such as /dev/null.
func (w *walker) access(op Op, dir string, words ...Word) []Access {
	var out []Access
	for _, word := range words {
		if isStream(word.Text) {
			continue
		}
		word.Text = Native(dir, word.Text)
		access := Access{Op: op, Path: filepath.Clean(word.Text), Unknown: true}
		if filepath.IsAbs(word.Text) || dir != "" && (!word.Unknown || !strings.HasPrefix(word.Text, "$")) {
			access.Path, access.Unknown = w.throughLinks(Join(dir, word.Text)), word.Unknown
		}
		out = append(out, access)
	}
	return out
}

// tree is access for an operation that may descend into folders.
func (w *walker) tree(descends bool, op Op, dir string, words ...Word) []Access {
	out := w.access(op, dir, words...)
	for i := range out {
		out[i].Tree = descends
	}
	return out
}

// keeping sets Keeps on each access.
func keeping(keeps bool, accesses []Access) []Access {
	for i := range accesses {
		accesses[i].Keeps = keeps
	}
	return accesses
}

func exists(dir string, word Word) bool { return dir != "" && fsx.Exists(Join(dir, word.Text)) }

func isStream(path string) bool {
	descriptor, ok := strings.CutPrefix(path, "/dev/fd/")
	return path == "" || Among(path, "- /dev/null /dev/stdin /dev/stdout /dev/stderr /dev/tty") ||
		ok && strings.Trim(descriptor, "0123456789") == ""
}

// throughLinks follows a link that an earlier command of the line creates.
func (w *walker) throughLinks(path string) string {
	for link := path; len(w.links) > 0 && link != filepath.Dir(link); link = filepath.Dir(link) {
		if target, ok := w.links[link]; ok {
			return target + path[len(link):]
		}
	}
	return path
}
