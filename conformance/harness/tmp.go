//go:build conformance && linux

package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const tmp = "/tmp"

// makeTmpPrivate mounts an empty /tmp that holds only the folders that the tests need. Codex's
// sandbox leaves mount points such as /tmp/.git behind, and those break `go build` below /tmp.
func makeTmpPrivate() error {
	needed, err := neededPaths()
	if err != nil {
		return err
	}
	old, err := os.Open(tmp)
	if err != nil {
		return err
	}
	defer old.Close()
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", tmp, "tmpfs", 0, "mode=1777"); err != nil {
		return err
	}
	for _, path := range needed {
		below, inTmp := strings.CutPrefix(path, tmp+"/")
		name, _, _ := strings.Cut(below, "/")
		source, target := fmt.Sprintf("/proc/self/fd/%d/%s", old.Fd(), name), filepath.Join(tmp, name)
		if info, err := os.Stat(source); !inTmp || err != nil || !info.IsDir() || os.Mkdir(target, 0o755) != nil {
			continue // it is elsewhere, or mounted already
		}
		if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	return nil
}

// neededPaths lists what the tests run, read and keep.
func neededPaths() ([]string, error) {
	self, selfErr := os.Executable()
	here, hereErr := os.Getwd()
	node, nodeErr := os.Readlink(workPath("clients", "node"))
	cache, cacheErr := os.Readlink(workPath("cache")) // it lies beside the clients
	paths := []string{self, here, node, cache, workPath(), os.TempDir()}
	var keepErr error
	if *keepIn != "" {
		var kept string
		kept, keepErr = filepath.Abs(*keepIn)
		paths, keepErr = append(paths, kept), errors.Join(keepErr, os.MkdirAll(kept, 0o755))
	}
	return paths, errors.Join(selfErr, hereErr, nodeErr, cacheErr, keepErr)
}
