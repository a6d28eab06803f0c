package hook

import "strings"

const patchStart = "*** Begin Patch"

// parsePatch lists what a patch in OpenAI's apply_patch format changes, with
// paths as written: a Change for each added or deleted file, and for each hunk.
// Clients accept indented headers, so any line that looks like one counts.
func parsePatch(patch string) []Change {
	var p patchParser
	for line := range strings.Lines(patch) {
		p.line(strings.TrimRight(line, "\r\n"))
	}
	p.endFile()
	return p.changes
}

type patchParser struct {
	changes       []Change
	path          string // the file being added or updated
	adding        bool
	recorded      bool // whether changes mentions path yet
	before, after strings.Builder
}

func (p *patchParser) line(line string) {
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

func (p *patchParser) body(line string) {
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

func (p *patchParser) endHunk() {
	if p.before.Len()+p.after.Len() > 0 {
		p.record()
	}
}

func (p *patchParser) endFile() {
	if p.endHunk(); p.path != "" && !p.recorded {
		p.record()
	}
	p.path, p.recorded = "", false
}

func (p *patchParser) record() {
	p.changes = append(p.changes, Change{Path: p.path, Old: p.before.String(), Content: p.after.String(), Whole: p.adding})
	p.recorded = true
	p.before.Reset()
	p.after.Reset()
}
