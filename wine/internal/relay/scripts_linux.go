package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// markScripts makes the files that start with #! executable, as they are for Git for Windows.
// It covers the folder of the test that works in dir, which lies two levels below $WINE_TEMPORARY.
func markScripts(dir string) {
	all := os.Getenv("WINE_TEMPORARY")
	below, inside := strings.CutPrefix(dir, all+"/")
	parts := strings.Split(below, "/")
	if all == "" || !inside || len(parts) < 2 {
		return
	}
	// A file may go while we walk, and then needs no mode.
	_ = filepath.WalkDir(filepath.Join(all, parts[0], parts[1]), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == "objects":
			return fs.SkipDir
		case entry.Type().IsRegular() && isScript(path):
			_ = os.Chmod(path, 0o755)
		}
		return nil
	})
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, err = file.Read(start)
	return err == nil && string(start) == "#!"
}
