package git

import (
	"os"
	"path/filepath"
	"strings"
)

// On Windows, git makes no links by default and the disk has no executable bit. Only the index
// then knows what a file is for the rest of the team.

// LinkAsTextReason tells the user why one of LinksAsText is not read or written.
const LinkAsTextReason = "git checked this link out as a text file, since core.symlinks is false"

// LinksAsText lists the links at and below the absolute path dir that git checked out as
// ordinary files. It runs git only if the repository's settings mention links.
func LinksAsText(dir string) (links []string) {
	c := Locate(dir)
	if c.Top == "" || !strings.Contains(strings.ToLower(readSmall(c.CommonDir, "config")), "symlinks") ||
		!isOff(dir, "core.symlinks") {
		return nil
	}
	entries, _ := Paths(dir, append(NoPrograms(), "ls-files", "-z", "--stage")...) // without git, files are as they look
	for _, entry := range entries {
		if fields, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(fields, "120000 ") {
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				links = append(links, name)
			}
		}
	}
	return links
}

// KeepExecutable has git commit a new file as executable where it does not take that from the
// disk. If the file was moved from a tracked one that is not executable, it stays so.
// No content is staged.
func KeepExecutable(dir, file, movedFrom string) error {
	if !isOff(dir, "core.fileMode") {
		return nil
	}
	if untracked, err := Run(dir, "ls-files", "--others", "--exclude-standard", "--", ":(literal)"+file); untracked == "" {
		return err
	}
	if movedFrom != "" {
		if entry, err := Run(dir, "ls-files", "--stage", "--", ":(literal)"+movedFrom); strings.HasPrefix(entry, "100644 ") {
			return err
		}
	}
	_, err := Run(dir, "add", "--intent-to-add", "--chmod=+x", "--", ":(literal)"+file)
	return err
}

func isOff(dir, setting string) bool {
	value, _ := Run(dir, "config", "--type=bool", setting) // one that is not set is on
	return value == "false"
}
