package diff

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
)

// A Pending is a file that differs from the last commit.
type Pending struct {
	Path string
	// Tracked says that git holds an earlier version.
	Tracked bool
	// Merging says that a merge or the like is under way, whose part in the file a restore would undo.
	Merging bool

	blob string // that version, if it is a file
}

// Status lists the files with uncommitted changes, in one run of git that writes nothing and
// starts none of the repository's programs. What a merge or the like has brought in, and has not
// been edited since, is left out.
func Status(root string) ([]Pending, error) {
	args, err := git.InertOptions(root)
	if err != nil {
		return nil, err
	}
	checkout := git.Locate(root)
	args = append(args, "status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
	prefix, _ := fsx.Within(checkout.Top, root)
	if prefix != "." {
		args = append(args, "--", ".")
	}
	entries, err := git.Paths(root, args...)
	merging := slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "SQUASH_MSG"},
		func(name string) bool { return fsx.Exists(filepath.Join(checkout.GitDir, name)) })
	var files []Pending
	for _, entry := range entries {
		var file Pending
		// 1 XY submodule modeHEAD modeIndex modeDisk blobHEAD blobIndex path
		switch fields := strings.SplitN(entry, " ", 9); {
		case fields[0] == "?" && !strings.HasSuffix(entry, "/"): // a folder is a repository of its own
			file.Path = entry[len("? "):]
		case fields[0] != "1" || len(fields) < 9 || merging && fields[1][1] == '.':
			continue
		default:
			mode, blob := fields[3], fields[6]
			if merging {
				mode, blob = fields[4], fields[7]
			}
			if file = (Pending{Path: fields[8], Tracked: !isAbsent(blob)}); strings.HasPrefix(mode, "100") {
				file.blob = blob
			}
		}
		file.Path, file.Merging = strings.TrimPrefix(file.Path, prefix+"/"), merging
		files = append(files, file)
	}
	return files, err
}

// Committed returns the text that git holds for each file, which is empty for a new one.
func Committed(root string, files []Pending) ([]string, error) {
	var ids []string
	for _, file := range files {
		if file.blob != "" {
			ids = append(ids, file.blob)
		}
	}
	blobs, err := readBlobs(root, ids)
	texts := make([]string, len(files))
	for i, file := range files {
		if file.blob != "" && err == nil {
			texts[i], blobs = decode(blobs[0]), blobs[1:]
		}
	}
	return texts, err
}

// CommittedSince lists the files that commits of HEAD have changed, given what selects the commits.
func CommittedSince(root string, selection ...string) ([]string, error) {
	args := []string{"log", "-z", "--no-show-signature", "--format=", "--name-only", "--no-renames", "--relative"}
	names, err := git.Paths(root, slices.Concat(args, selection, []string{"--"})...)
	for i, name := range names {
		names[i] = strings.TrimLeft(name, "\n")
	}
	return names, err
}
