package diff

import (
	"bufio"
	"errors"
	"slices"
	"strings"
)

// commitMark starts each commit in git's log. No line of a patch can start with it.
const commitMark = '\x01'

// EachCommit gives visit the files that each commit of a change made by Since changes, oldest
// first. For a merge they are those that the merge itself changes.
func (c *Change) EachCommit(visit func(commit string, files []File)) error {
	args := slices.Concat([]string{"log", "--reverse", "--no-show-signature", "--root", "--format=%x01%h %p"},
		patchOptions, []string{c.commits, "--"})
	return stream(c.Root, args, func(in *bufio.Reader) error {
		for startsWith(in, commitMark) {
			header, _ := in.ReadString(0) // git ends each with a NUL
			ids := strings.Fields(strings.Trim(header, "\x00\x01"))
			if len(ids) == 0 {
				return errors.New("git log printed something unexpected")
			}
			files, err := c.filesOf(in, ids[0], ids[1:])
			if err != nil {
				return err
			}
			visit(ids[0], files)
		}
		return nil
	})
}

func (c *Change) filesOf(in *bufio.Reader, commit string, parents []string) (files []File, err error) {
	if startsWith(in, '\n') { // an empty commit and a merge have no patch
		_, _ = in.Discard(1)
		files, err = parseDiff(in)
		return files, errors.Join(err, addWideLines(c.Root, files))
	}
	for i := 0; len(parents) > 1 && i < len(parents) && err == nil; i++ {
		var others []File
		if others, err = compare(c.Root, parents[i], commit); i > 0 {
			others = ownWork(files, others)
		}
		files = others
	}
	return files, err
}

func startsWith(in *bufio.Reader, b byte) bool {
	next, _ := in.Peek(1)
	return len(next) == 1 && next[0] == b
}
