package channel

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// RealPath is path made absolute, with its links followed.
func RealPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// ProjectOf returns the project that an absolute dir lies in: the nearest
// with a source, else the git checkout, else dir.
func ProjectOf(dir string) string {
	if root, err := spec.FindRoot(dir); err == nil {
		return root
	}
	// A home folder that is a git repository must not turn every folder below it into one
	// project.
	home, _ := os.UserHomeDir()
	top := fsx.WorkTreeTop(dir)
	_, inHome := fsx.Within(home, dir)
	_, holdsHome := fsx.Within(top, home)
	if top != "" && top != filepath.Dir(top) && (!inHome || !holdsHome) {
		return top
	}
	return dir
}

// plainBucket is the bucket that Trellis uses for a path: the path with hyphens for other
// characters. Several paths can have the same one.
func plainBucket(path string) string {
	var name strings.Builder
	for _, r := range path {
		if isNameChar(r) {
			name.WriteRune(r)
		} else {
			name.WriteString("--"[:utf16.RuneLen(r)])
		}
	}
	return name.String()
}

// longestBucket leaves room for a hash within a file name's 255 bytes.
const longestBucket = 240

// distinctBucket adds a hash of the path, for a project whose plain bucket another project
// uses.
func distinctBucket(path string) string {
	name, sum := plainBucket(path), sha256.Sum256([]byte(path))
	return fmt.Sprintf("%s_%x", name[:min(len(name), longestBucket)], sum[:4])
}

// homeBuckets lists the buckets that may hold the project's channels. The last is that of the
// working folder, which Trellis uses whatever project the folder is in.
func (s *Store) homeBuckets() []string {
	if s.envBucket != "" {
		return []string{s.envBucket}
	}
	return text.AppendNew(nil, distinctBucket(s.project), plainBucket(s.project),
		distinctBucket(s.checkout), plainBucket(s.checkout), plainBucket(s.cwd))
}

// ownerOf returns the folder that a channel was made for, if its log says.
func ownerOf(c Channel) string {
	creation := c.Creation()
	if creation.Root == "" && plainBucket(creation.Cwd) == c.Bucket() {
		return creation.Cwd
	}
	return creation.Root
}

// Owner names a channel's project for a person.
func Owner(c Channel) string { return cmp.Or(ownerOf(c), c.Bucket()) }

// Owns reports whether the channel is this project's.
func (s *Store) Owns(c Channel) bool {
	if !slices.Contains(s.homeBuckets(), c.Bucket()) {
		return false
	}
	if s.envBucket != "" {
		return true
	}
	owner := ownerOf(c)
	return owner == "" || owner == s.project || owner == s.checkout || owner == s.cwd
}

// Foreign reports whether the channel is another project's.
func (s *Store) Foreign(c Channel) bool { return c.Bucket() != globalBucket && !s.Owns(c) }

// newBucket is where the project's next channel goes.
func (s *Store) newBucket() string {
	if s.envBucket != "" {
		return s.envBucket
	}
	plain, distinct := plainBucket(s.project), distinctBucket(s.project)
	if fsx.Exists(filepath.Join(s.Root, distinct)) || len(plain) > longestBucket ||
		slices.ContainsFunc(s.channelsIn(plain), func(c Channel) bool { return !s.Owns(c) }) {
		return distinct
	}
	return plain
}
