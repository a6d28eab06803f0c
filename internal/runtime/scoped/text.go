package scoped

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/scopeindex"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// maxContextBytes bounds what one call brings, for a client that has no limit of its own.
const maxContextBytes = 64 << 10

// compose returns what the model is told of some texts, and the files that this covers. A text that
// does not fit in the client's limit is only named. One whose name does not fit waits for the next call.
func (c call) compose(due []scopeindex.Hit) (context string, sent []string) {
	room := min(cmp.Or(c.ContextLimit, maxContextBytes), maxContextBytes)
	pointers, reserved := make([]string, len(due)), 0
	for i, hit := range due {
		pointers[i] = fmt.Sprintf("Read %s now: it has the instructions for %s.\n\n", hit.File, hit.Matched[0])
		reserved += len(pointers[i])
	}
	var told strings.Builder
	for i, hit := range due {
		if reserved -= len(pointers[i]); len(pointers[i]) > room {
			continue
		}
		body, found := c.read(hit.Text)
		if !found {
			continue
		}
		part := fmt.Sprintf("Instructions for %s and files like it, from %s:\n\n%s\n\n", hit.Matched[0], hit.File, body)
		if body == "" {
			part = ""
		} else if len(part) > room-reserved { // the later ones must at least be named
			part = pointers[i]
		}
		told.WriteString(part)
		room, sent = room-len(part), append(sent, hit.File)
	}
	return strings.TrimSpace(told.String()), sent
}

// read returns a text without its header.
func (c call) read(t scopeindex.Text) (body string, found bool) {
	data, err := c.readFile(t.File)
	if err != nil {
		return "", false
	}
	body, _ = text.Decode(data) // what is no text is empty
	if page, problems := frontmatter.Split(t.File, body); t.Own == platforms.AsRule && problems == nil {
		body = page.Body
	}
	return strings.TrimSpace(body), true
}

// readFile reads only Markdown, so that a changed index or a link cannot make us hand over
// a file that the model may not read.
func (c call) readFile(name string) ([]byte, error) {
	file := shell.Real(name)
	if !c.Personal {
		// A worktree lacks the outputs that git ignores, and then the checkout whose hook runs has them.
		root := c.Root
		if !fsx.Exists(filepath.Join(root, name)) {
			root = c.Home
		}
		if file = shell.Real(filepath.Join(root, name)); !fsx.WithinOutsideGit(shell.Real(root), file) {
			return nil, fsx.ErrOutside
		}
	}
	if !strings.HasPrefix(strings.ToLower(filepath.Ext(file)), ".md") {
		return nil, fs.ErrInvalid
	}
	return fsx.ReadFile(os.DirFS(filepath.Dir(file)), filepath.Base(file), trellisdir.MaxTextBytes)
}

// printed reports whether the call itself showed the model a text, as when it followed the
// pointer in its instructions. The first and the last line stand for the whole.
func (c call) printed(hit scopeindex.Hit) bool {
	if _, isTouched := c.touched[hit.File]; !isTouched {
		return false
	}
	body, _ := c.read(hit.Text)
	lines, result := strings.Split(body, "\n"), c.Result()
	return strings.Contains(result, strings.TrimSpace(lines[0])) && strings.Contains(result, strings.TrimSpace(lines[len(lines)-1]))
}
