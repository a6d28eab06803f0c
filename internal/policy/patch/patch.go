// Package patch tells which files a patch would change, without applying it. It
// reads OpenAI's apply_patch format and the headers of a unified diff.
package patch

import (
	"slices"
	"strings"
)

// Start is the first line of a patch in the apply_patch format.
const Start = "*** Begin Patch"

// A Change is an added file, a deleted file, or one hunk.
type Change struct {
	Path    string // as the patch writes it
	Deleted bool
	// Content is the whole new file if Whole, else the text put in place of Old.
	Content, Old string
	Whole        bool
}

// DiffFiles lists the files that the headers of a unified diff name. It accepts
// damaged hunks, as `patch` and `git apply --recount` do.
func DiffFiles(diff string) []string {
	var files []string
	for line := range strings.Lines(diff) {
		for _, marker := range [...]string{"--- a/", "+++ b/", "rename from ", "rename to "} {
			if rest, ok := strings.CutPrefix(line, marker); ok {
				name, _, _ := strings.Cut(strings.TrimSpace(rest), "\t")
				files = append(files, name)
			}
		}
	}
	return slices.Compact(files)
}

// Parse lists the changes of a patch in the apply_patch format. Clients accept
// indented headers, so any line that looks like a header counts as one.
func Parse(patch string) []Change {
	var p parser
	for line := range strings.Lines(patch) {
		p.line(strings.TrimRight(line, "\r\n"))
	}
	p.endFile()
	return p.changes
}

type parser struct {
	changes       []Change
	path          string // the file being added or updated
	adding        bool
	recorded      bool // whether changes mentions path yet
	before, after strings.Builder
}

func (p *parser) line(line string) {
	header, path, _ := strings.Cut(strings.TrimSpace(line), ":")
	path = strings.TrimSpace(path)
	switch header {
	case "*** Add File", "*** Update File":
		p.endFile()
		p.path, p.adding = path, header == "*** Add File"
	case "*** Delete File":
		p.endFile()
		p.changes = append(p.changes, Change{Path: path, Deleted: true})
	case "*** Move to":
		if p.path != "" {
			p.changes = append(p.changes, Change{Path: p.path, Deleted: true})
		}
		p.path, p.recorded = path, false
	case "*** End Patch":
		p.endFile()
	case "*** End of File":
	default:
		p.body(line)
	}
}

func (p *parser) body(line string) {
	if p.path == "" {
		return
	}
	if strings.HasPrefix(line, "@@") && !p.adding {
		p.endHunk()
		return
	}
	mark, text := byte(' '), "\n"
	if line != "" {
		mark, text = line[0], line[1:]+"\n"
	}
	if mark == '+' || mark == ' ' && !p.adding {
		p.after.WriteString(text)
	}
	if (mark == '-' || mark == ' ') && !p.adding {
		p.before.WriteString(text)
	}
}

func (p *parser) endHunk() {
	if p.before.Len()+p.after.Len() > 0 {
		p.record()
	}
}

func (p *parser) endFile() {
	if p.endHunk(); p.path != "" && !p.recorded {
		p.record()
	}
	p.path, p.recorded = "", false
}

func (p *parser) record() {
	p.changes = append(p.changes, Change{Path: p.path, Old: p.before.String(), Content: p.after.String(), Whole: p.adding})
	p.recorded = true
	p.before.Reset()
	p.after.Reset()
}
