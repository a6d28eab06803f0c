package task

import (
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

func TestARefusedWriteNamesTheOtherWorktree(t *testing.T) {
	main := t.TempDir()
	own := Open(filepath.Join(main, "linked"))
	own.checkouts = func() []*Store { return []*Store{own, Open(main)} }
	for _, root := range []string{main, own.Root} {
		if err := fsx.WriteNew(filepath.Join(root, ".git", "HEAD"), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for root, explained := range map[string]bool{main: true, own.Root: false} {
		err := own.locked(func() error { return &fs.PathError{Op: "open", Path: filepath.Join(root, Dir), Err: syscall.EROFS} })
		if strings.Contains(err.Error(), "another worktree, "+main) != explained {
			t.Errorf("a refused write in %s gave: %v", root, err)
		}
	}
}
