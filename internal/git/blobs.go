package git

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// A Blob names a file as a revision has it, or as the index does if Revision is empty.
type Blob struct{ Revision, Path string }

// ReadBlobs calls found with the position and content of each blob that exists and has at most
// limit bytes. Paths are relative to dir, which is absolute. The content is valid only during
// the call. Outside a repository, or where git cannot run, nothing is found.
func ReadBlobs(dir string, blobs []Blob, limit int, found func(i int, content []byte)) {
	if len(blobs) == 0 || fsx.WorkTreeTop(dir) == "" {
		return
	}
	var names strings.Builder
	for _, blob := range blobs {
		if !strings.ContainsAny(blob.Path, "\r\n") { // older versions of git cannot be asked for these
			names.WriteString(blob.Revision + ":./" + blob.Path)
		}
		names.WriteByte('\n')
	}
	cmd := Command(dir, append(NoPrograms(), "cat-file", "--buffer", "--batch=%(objectsize)")...)
	cmd.Stdin = strings.NewReader(names.String())
	pipe, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	defer cmd.Wait() //nolint:errcheck // what git did not print was not found
	defer pipe.Close()
	out := bufio.NewReader(pipe)
	var content []byte
	for i := range blobs {
		heading, _ := out.ReadString('\n')
		size, err := strconv.Atoi(strings.TrimSpace(heading))
		if err != nil { // "NAME missing"
			continue
		}
		if size > limit {
			_, _ = out.Discard(size + 1)
			continue
		}
		content = slices.Grow(content[:0], size+1)[:size+1] // a line end follows
		if _, err := io.ReadFull(out, content); err == nil {
			found(i, content[:size])
		}
	}
}
