package fsx

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWriteAloneClearsWhatAKilledWriteLeft(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(TempBeside(filepath.Join(dir, "lock")), []byte("half of a longer text"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := WriteAlone(filepath.Join(dir, "lock"), []byte("whole"), 0o666); err != nil {
		t.Fatal(err)
	}
	entries, _ := os.ReadDir(dir)
	if content, _ := os.ReadFile(filepath.Join(dir, "lock")); len(entries) != 1 || string(content) != "whole" {
		t.Errorf("the folder holds %v, and the file %q", entries, content)
	}
}
