package channel

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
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
	// A home folder kept in git does not make one project of all below it.
	home, _ := os.UserHomeDir()
	top := fsx.WorkTreeTop(dir)
	_, inHome := fsx.Within(home, dir)
	_, holdsHome := fsx.Within(top, home)
	if top != "" && top != filepath.Dir(top) && (!inHome || !holdsHome) {
		return top
	}
	return dir
}

// plainBucket is Trellis's bucket for a path. Several paths can share it.
func plainBucket(path string) string {
	var name strings.Builder
	for _, r := range path {
		if plain(r) {
			name.WriteRune(r)
		} else {
			name.WriteString("--"[:utf16.RuneLen(r)])
		}
	}
	return name.String()
}

// longestBucket leaves room for a hash within a file name's 255 bytes.
const longestBucket = 240

// distinctBucket serves a project whose plain bucket is another's.
func distinctBucket(path string) string {
	name, sum := plainBucket(path), sha256.Sum256([]byte(path))
	return fmt.Sprintf("%s_%x", name[:min(len(name), longestBucket)], sum[:4])
}

// homeBuckets may hold the project's channels. Trellis names buckets after
// the working folder, whatever project it is in.
func (s *Store) homeBuckets() []string {
	if s.fixed != "" {
		return []string{s.fixed}
	}
	return slices.Compact([]string{distinctBucket(s.project), plainBucket(s.project), plainBucket(s.cwd)})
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
	if s.fixed != "" {
		return true
	}
	owner := ownerOf(c)
	return owner == "" || owner == s.project || owner == s.cwd
}

// Foreign reports whether the channel is another project's.
func (s *Store) Foreign(c Channel) bool { return c.Bucket() != globalBucket && !s.Owns(c) }

// newBucket is where the project's next channel goes.
func (s *Store) newBucket() string {
	if s.fixed != "" {
		return s.fixed
	}
	plain, distinct := plainBucket(s.project), distinctBucket(s.project)
	_, err := os.Stat(filepath.Join(s.Root, distinct))
	if !errors.Is(err, fs.ErrNotExist) || len(plain) > longestBucket ||
		slices.ContainsFunc(s.channelsIn(plain), func(c Channel) bool { return !s.Owns(c) }) {
		return distinct
	}
	return plain
}
