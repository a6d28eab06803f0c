package plan

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// Unstaged lists the outputs that a commit made now would leave out: those
// that are untracked, or differ from git's index.
func (p *Plan) Unstaged() ([]string, error) {
	root, lockFile := p.tree.Abs("."), inSourceDir(p.sourceDir, lock.File)
	differing, err := git.Paths(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	deleted, err := git.Paths(root, "ls-files", "-z", "--deleted")
	if err != nil {
		return nil, err
	}
	ours := text.SetOf(p.Outputs)
	ours[lockFile] = true
	for _, change := range p.Changes {
		ours[change.Path] = true
	}
	// An output removed by an earlier run is named only by the last commit's lock.
	if len(deleted) > 0 {
		committed, _ := git.Run(root, "show", "HEAD:./"+lockFile) // there may be none
		for _, record := range lock.Parse([]byte(committed)).Records {
			ours[record.Path] = true
		}
	}
	differing = slices.DeleteFunc(differing, func(path string) bool {
		return !ours[strings.TrimSuffix(path, "/")] && !isAtOrBelow(path, inSourceDir(p.sourceDir, trellisdir.Receipts))
	})
	slices.Sort(differing)
	return slices.Compact(differing), nil
}

// unmodifiedFiles lists the files that equal git's index. Without git there are none.
func unmodifiedFiles(root string) map[string]bool {
	tracked, _ := git.Paths(root, "ls-files", "-z")
	modified, err := git.Paths(root, "ls-files", "-z", "--modified")
	if err != nil {
		return nil
	}
	unmodified := text.SetOf(tracked)
	for _, path := range modified {
		delete(unmodified, path)
	}
	return unmodified
}
