package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// developerFile names who works in this checkout. It is never committed.
const developerFile = trellisdir.Name + "/.developer"

// Developer returns who works in the checkout at root, or "". One that names
// nobody inherits the developer of the main checkout, or else of another worktree.
func Developer(root string) string {
	if name := developerIn(root); name != "" {
		return name
	}
	for _, other := range git.InOtherWorktrees(root) {
		if name := developerIn(other); name != "" {
			return name
		}
	}
	return ""
}

func developerIn(root string) string {
	source, _ := readText(root, developerFile) // an unreadable file names nobody
	for line := range strings.Lines(source) {
		key, name, _ := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); strings.EqualFold(strings.TrimSpace(key), "name") && fsx.CheckName(name) == nil {
			return name
		}
	}
	return ""
}

// SetUp names the developer of a checkout and gives them a workspace. It keeps
// the files that exist, so it also repairs a workspace.
func SetUp(root, name string) error {
	if err := fsx.CheckName(name); err != nil {
		return fmt.Errorf("developer %w", err)
	}
	if err := ignorePersonalFiles(root); err != nil {
		return err
	}
	if err := Open(root, name).create(); err != nil || developerIn(root) == name {
		return err
	}
	record := fmt.Sprintf("name=%s\ninitialized_at=%s\n", name, time.Now().Format("2006-01-02T15:04:05.000000"))
	return writeText(root, developerFile, record)
}

// ignorePersonalFiles keeps what belongs to one checkout out of git.
func ignorePersonalFiles(root string) error {
	const file = trellisdir.Name + "/.gitignore"
	rules, err := readText(root, file)
	wanted := text.WithLines(rules, ".developer", ".runtime/")
	if err != nil || wanted == rules {
		return err
	}
	return writeText(root, file, wanted)
}

// maxFileBytes bounds a journal or an index.
const maxFileBytes = 64 << 20

// readText returns a file's text. A missing file is empty.
func readText(root, file string) (string, error) {
	data, err := fsx.ReadFile(os.DirFS(root), file, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	var source string
	if err == nil {
		source, err = text.Decode(data)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	return source, nil
}

// writeText replaces a file, unless it is a link: those come with a clone, and
// may lead anywhere.
func writeText(root, file, content string) error {
	path := filepath.Join(root, file)
	if fsx.IsLink(path) {
		return fmt.Errorf("%s is a link; replace it with a file", file)
	}
	return fsx.WriteFile(path, []byte(content), 0o666)
}

// CheckDeveloperName says why a name cannot be a developer's, if it cannot.
func CheckDeveloperName(name string) error { return fsx.CheckName(name) }
