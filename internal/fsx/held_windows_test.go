package fsx

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// held returns a file that is open for a moment, and gets more text just before it is closed.
func held(t *testing.T, added string) string {
	path := filepath.Join(t.TempDir(), "file")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(300*time.Millisecond, func() {
		_, _ = file.WriteString(added)
		file.Close()
	})
	return path
}

func TestChangesWaitForAProgramThatHoldsTheFile(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"write": func(path string) error { return WriteFile(path, []byte("new"), 0o666) },
		"replace": func(path string) error {
			return Replace(path, Bytes{}, ReplaceOptions{Mode: 0o666, Expect: &Expected{Bytes{}}})
		},
		"rename":     func(path string) error { return Rename(path, path+".moved") },
		"remove":     Remove,
		"remove all": func(path string) error { return RemoveAll(filepath.Dir(path)) },
	} {
		if err := change(held(t, "")); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhatTheHolderSavesIsKept(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"replace": func(path string) error {
			return Replace(path, Bytes{}, ReplaceOptions{Mode: 0o666, Expect: &Expected{Bytes{}}})
		},
		"remove": func(path string) error { return (&Expected{Bytes{}}).Remove(path, t.TempDir()) },
	} {
		path := held(t, "theirs")
		_, changed := errors.AsType[*ChangedError](change(path))
		if content, _ := os.ReadFile(path); !changed || string(content) != "theirs" {
			t.Errorf("%s: noticed the change: %v; the file holds %q", name, changed, content)
		}
	}
}
