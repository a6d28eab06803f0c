package diff

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/git"
)

// feed runs a git command that reads one request a line.
func feed(root string, requests []string, args ...string) ([]byte, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	var stderr bytes.Buffer
	cmd := git.Command(root, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(requests, "\n")+"\n"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return out, nil
}

// readBlobs returns the contents of blobs, in one run of git.
func readBlobs(root string, ids []string) ([][]byte, error) {
	out, err := feed(root, ids, "cat-file", "--batch=%(objectsize)", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	blobs := make([][]byte, len(ids))
	for i, id := range ids {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		// A word before the size marks a link that leads out of the repository.
		space := bytes.LastIndexByte(header, ' ')
		size, err := strconv.Atoi(string(header[space+1:]))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cannot read %s: %s", id, header)
		}
		if out = rest[size+1:]; space < 0 {
			blobs[i] = rest[:size]
		}
	}
	return blobs, nil
}

// hashFiles returns the blob that git would store for each file.
func hashFiles(root string, names []string, gitOptions ...string) (map[string]string, error) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	requests := make([]string, len(names))
	for i, name := range names {
		// These paths are taken from the top of the repository unless absolute.
		requests[i] = `"` + quote.Replace(root+"/"+name) + `"`
	}
	out, err := feed(root, requests, slices.Concat(gitOptions, []string{"hash-object", "--stdin-paths"})...)
	blobs := make(map[string]string, len(names))
	for i, blob := range strings.Fields(string(out)) {
		blobs[names[i]] = blob
	}
	return blobs, err
}

// BaseFiles returns the files below paths that keep accepts, as Base has them.
func (c *Change) BaseFiles(keep func(name string) bool, paths ...string) (fs.FS, error) {
	files := fstest.MapFS{}
	if c.Base == "" {
		return files, nil
	}
	entries, err := git.Paths(c.Root, append([]string{"ls-tree", "-r", "-z", "--name-only", c.Base, "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	var names, requests []string
	for _, name := range entries {
		if keep(name) && !strings.Contains(name, "\n") {
			names, requests = append(names, name), append(requests, c.Base+":./"+name)
		}
	}
	blobs, err := readBlobs(c.Root, requests)
	for i, blob := range blobs {
		files[names[i]] = &fstest.MapFile{Data: blob}
	}
	return files, err
}
