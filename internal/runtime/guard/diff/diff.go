// Package diff asks git what a change does: the files that it touches, the
// lines that it adds and the commits that it is made of. Paths are relative to
// the project root, and what lies outside it is left out.
package diff

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Line is an added line, numbered from 1 in the new file.
type Line struct {
	Number int
	Text   string
}

// A File is one changed file.
type File struct {
	Path string
	// From is the path before a move, and otherwise empty.
	From    string
	Deleted bool
	Added   []Line // none for a binary file

	oldBlob, newBlob string // all zeros if absent, or only on disk
	regular          bool
	wide             bool // git takes it for binary, and it may be UTF-16
}

// Adds reports whether the line of this number is among the added ones.
func (f File) Adds(number int) bool {
	_, found := slices.BinarySearchFunc(f.Added, number, func(l Line, number int) int { return l.Number - number })
	return found
}

// A Change is the difference between a commit and a later state.
type Change struct {
	Root string
	// Base is the commit whose rules judge the change; empty before the first.
	Base  string
	Files []File

	commits string // the range, for a change that is committed
}

// WorkTree compares the work tree, untracked files included, with HEAD.
func WorkTree(root string) (*Change, error) {
	change, err := uncommitted(root)
	if err != nil {
		return nil, err
	}
	untracked, err := git.Paths(root, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range untracked {
		if !strings.HasSuffix(name, "/") { // a repository of its own
			file, readErr := newFile(root, name)
			change.Files, err = append(change.Files, file), errors.Join(err, readErr)
		}
	}
	return change, errors.Join(err, change.pairMoves())
}

// Staged compares the index with HEAD.
func Staged(root string) (*Change, error) { return uncommitted(root, "--cached") }

// Since compares HEAD with the commit at which it branched from ref.
func Since(root, ref string) (*Change, error) {
	base, err := git.Run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, &BaseError{fmt.Sprintf("%q is not a commit in this repository; fetch it first", ref)}
	}
	fork, err := git.Run(root, "merge-base", base, "HEAD")
	if err != nil {
		const advice = "in a shallow clone, run `git fetch --unshallow`"
		return nil, &BaseError{fmt.Sprintf("HEAD has no commit in common with %s; %s", ref, advice)}
	}
	files, err := compare(root, fork, "HEAD")
	return &Change{Root: root, Base: base, Files: files, commits: base + "..HEAD"}, err
}

// A BaseError says why a change cannot be compared with the ref given.
type BaseError struct{ reason string }

func (e *BaseError) Error() string { return e.reason }

func uncommitted(root string, flags ...string) (*Change, error) {
	// With --revs-only, a repository without commits gives no HEAD and no error.
	out, err := git.Run(root, "rev-parse", "--git-path", "MERGE_HEAD", "--revs-only", "HEAD")
	if err != nil {
		return nil, err
	}
	mergeHead, head, _ := strings.Cut(out, "\n")
	change := &Change{Root: root, Base: head}
	if head == "" {
		if head, err = git.Run(root, "hash-object", "-t", "tree", "--stdin"); err != nil {
			return nil, err
		}
	}
	if change.Files, err = compare(root, append(flags, head)...); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(mergeHead) {
		mergeHead = root + string(filepath.Separator) + mergeHead
	}
	parents, _ := os.ReadFile(mergeHead) // there only during a merge
	for parent := range strings.FieldsSeq(string(parents)) {
		others, err := compare(root, append(flags, parent)...)
		if err != nil {
			return nil, err
		}
		change.Files = ownWork(change.Files, others)
	}
	return change, nil
}

// ownWork returns the changes that a merge itself makes: those that are both in
// its diff from our parent and in its diff from theirs.
func ownWork(ours, theirs []File) (own []File) {
	byPath := make(map[string]File, len(theirs))
	for _, file := range theirs {
		byPath[file.Path] = file
	}
	for _, file := range ours {
		other, differs := byPath[file.Path]
		file.Added = slices.DeleteFunc(file.Added, func(line Line) bool {
			return !other.Adds(line.Number)
		})
		combinesBoth := len(file.Added) == 0 && !file.Deleted && file.oldBlob != other.oldBlob
		if differs && !combinesBoth {
			file.oldBlob += " " + other.oldBlob
			own = append(own, file)
		}
	}
	return own
}

// newFile describes a file that git does not know yet.
func newFile(root, name string) (File, error) {
	file := File{Path: name}
	info, err := os.Lstat(filepath.Join(root, name))
	if file.regular = err == nil && info.Mode().IsRegular(); !file.regular {
		return file, nil
	}
	content, err := os.Open(filepath.Join(root, name))
	if err != nil {
		return file, err
	}
	defer content.Close()
	file.Added, err = readLines(content)
	return file, err
}

// pairMoves joins each untracked file with a deleted one of the same content,
// which git does only for files that it knows.
func (c *Change) pairMoves() error {
	deleted := map[string]string{}
	var untracked []string
	for _, file := range c.Files {
		if file.Deleted {
			deleted[file.oldBlob] = file.Path
		} else if file.newBlob == "" && file.regular {
			untracked = append(untracked, file.Path)
		}
	}
	if len(deleted) == 0 {
		return nil
	}
	blobs, err := hashFiles(c.Root, untracked)
	moved := map[string]bool{}
	for i, file := range c.Files {
		if from, ok := deleted[blobs[file.Path]]; ok && !moved[from] {
			c.Files[i].From, c.Files[i].oldBlob, c.Files[i].Added = from, blobs[file.Path], nil
			moved[from] = true
		}
	}
	c.Files = slices.DeleteFunc(c.Files, func(f File) bool { return moved[f.Path] })
	return err
}

// Before returns a file's earlier texts: none if it is new, several in a merge.
func (c *Change) Before(file File) ([]string, error) {
	blobs, err := readBlobs(c.Root, slices.DeleteFunc(strings.Fields(file.oldBlob), isAbsent))
	texts := make([]string, len(blobs))
	for i, blob := range blobs {
		texts[i] = decode(blob)
	}
	return texts, err
}

// After returns the texts of files as the change leaves them.
func (c *Change) After(files ...File) ([]string, error) {
	var stored []string
	for _, file := range files {
		if !isAbsent(file.newBlob) {
			stored = append(stored, file.newBlob)
		}
	}
	blobs, err := readBlobs(c.Root, stored)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(files))
	for i, file := range files {
		if !isAbsent(file.newBlob) {
			texts[i], blobs = decode(blobs[0]), blobs[1:]
			continue
		}
		data, err := os.ReadFile(filepath.Join(c.Root, file.Path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		texts[i] = decode(data)
	}
	return texts, nil
}

// decode leaves bytes that are not UTF-8 as they are, for a parser to refuse.
func decode(data []byte) string {
	if decoded, err := text.Decode(data); err == nil {
		return decoded
	}
	return string(data)
}

func isAbsent(blob string) bool { return strings.Trim(blob, "0") == "" }

// A Commit is one of the commits of a change.
type Commit struct {
	ID, Message string
	Paths       []string
	// Empty says that it changes nothing at all and is no merge.
	Empty bool
}

// Commits lists, newest first, the commits of a change made by Since.
func (c *Change) Commits() ([]Commit, error) {
	if c.commits == "" {
		return nil, nil
	}
	prefix, err := git.Run(c.Root, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	out, err := git.Run(c.Root, "log", "-z", "--topo-order", "--no-show-signature", "--no-relative", "--no-renames",
		"--cc", "--name-only", "--format=%x00/%h %p%n%B", c.commits, "--")
	var commits []Commit
	for _, record := range strings.Split(out, "\x00/")[1:] { // no path starts with a slash
		fields := strings.Split(record, "\x00")
		header, message, _ := strings.Cut(fields[0], "\n")
		ids := strings.Fields(header)
		commit := Commit{ID: ids[0], Message: message, Empty: len(ids) <= 2}
		for _, name := range fields[1:] {
			if name = strings.TrimPrefix(name, "\n"); name != "" {
				commit.Empty = false
				if inside, ok := strings.CutPrefix(name, prefix); ok {
					commit.Paths = append(commit.Paths, inside)
				}
			}
		}
		commits = append(commits, commit)
	}
	return commits, err
}
