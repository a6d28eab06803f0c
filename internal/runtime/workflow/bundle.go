package workflow

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// minExcerptBytes is the least of a long document that is worth sending.
const minExcerptBytes = 500

// A bundle shares out the bytes that are available for a sub-agent's files.
type bundle struct {
	room    int // bytes left within the client's limit
	budget  int // bytes left within the config's limit
	seen    map[string]bool
	omitted []task.Omission
}

// addDocument cuts a document to the space that is left, rather than leaving it out. An
// essential one may exceed the config's budget, but not the client's limit.
func (b *bundle) addDocument(file task.ContextFile, label string, fileLimit int, essential bool) string {
	space := b.room
	if !essential {
		space = min(space, b.budget)
	}
	if left := space - len(frame(file, label, "", true)); file.Size > int64(left) && (essential || left >= minExcerptBytes) {
		fileLimit = max(min(fileLimit, left), 0)
	}
	return b.add(file, label, fileLimit, space)
}

// add returns the first fileLimit bytes of a file under its heading, or notes
// it as omitted if that takes more than space.
func (b *bundle) add(file task.ContextFile, label string, fileLimit, space int) string {
	if b.seen[file.Abs] {
		return ""
	}
	b.seen[file.Abs] = true
	why := "no room"
	if min(file.Size, int64(fileLimit)) <= int64(space) {
		content, cut, err := readStart(file, fileLimit)
		if framed := frame(file, label, content, cut); err != nil {
			why = err.Error()
		} else if len(framed) <= space {
			b.room, b.budget = b.room-len(framed), b.budget-len(framed)
			return framed
		}
	}
	why = joinNonEmpty("; listed for: ", fmt.Sprintf("%s (%d bytes)", why, file.Size), file.Reason)
	b.omitted = append(b.omitted, task.Omission{Path: file.Path, Why: why})
	return ""
}

func frame(file task.ContextFile, label, content string, cut bool) string {
	if label != "" {
		label = " (" + label + ")"
	}
	framed := fmt.Sprintf("\n\n=== %s%s ===\n%s", inline(file.Path), label, strings.TrimRight(content, "\n"))
	if cut {
		framed += fmt.Sprintf("\n[Cut short: the file has %d bytes. Read the rest yourself.]", file.Size)
	}
	return framed
}

// readStart returns at most limit bytes of a file's text, and reads no more.
func readStart(file task.ContextFile, limit int) (content string, cut bool, err error) {
	handle, err := os.Open(file.Abs)
	if err != nil {
		return "", false, errors.New("cannot be opened")
	}
	defer handle.Close()
	data, err := io.ReadAll(io.LimitReader(handle, int64(limit)+1))
	if err != nil {
		return "", false, errors.New("cannot be read")
	}
	content, err = text.Decode([]byte(clip(string(data), limit)))
	if err != nil {
		return "", false, fmt.Errorf("binary, or in another encoding: %w", err)
	}
	return clip(content, limit), len(data) > limit || len(content) > limit, nil
}

// listOmissions names what the agent did not get, in at most limit bytes.
func listOmissions(omitted []task.Omission, manifestFile string, limit int) string {
	if len(omitted) == 0 {
		return ""
	}
	list := "\n\nNot included. Read what you need of these, but nothing outside the project or in .git:"
	for i, omission := range omitted {
		line := "\n- " + inline(omission.Path) + ": " + inline(omission.Why)
		more := fmt.Sprintf("\n- %d more, listed in %s", len(omitted)-i, inline(manifestFile))
		if len(list)+len(line)+len(more) > limit {
			return clip(list+more, limit)
		}
		list += line
	}
	return list
}
