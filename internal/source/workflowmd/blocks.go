package workflowmd

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A workflowLine is a line of workflow.md, with the blocks that it stands in.
type workflowLine struct {
	text   string
	number int
	kind   lineKind
	block  *platformBlock
}

// Only a proseLine can be a heading, a tag or a marker.
type lineKind uint8

const (
	proseLine   lineKind = iota
	codeLine             // in a fence, or one of its ends
	commentLine          // in an HTML comment
	markerLine           // opens or closes a platform block
)

func (l workflowLine) position() schemas.Position {
	return schemas.Position{File: trellisdir.Workflow, Line: l.number, Col: 1 + len(l.text) - len(strings.TrimLeft(l.text, " \t"))}
}

// prose returns the trimmed text of a line that can carry structure, else "".
func (l workflowLine) prose() string {
	if l.kind != proseLine {
		return ""
	}
	return strings.TrimSpace(l.text)
}

// A platformBlock is the text between [A, B] and [/A, B].
type platformBlock struct {
	labels []string // folded
	opener workflowLine
}

func (b *platformBlock) addresses(labels []string) bool {
	return slices.ContainsFunc(labels, func(label string) bool {
		_, found := slices.BinarySearch(b.labels, label)
		return found
	})
}

type workflowParser struct {
	Workflow
	problems schemas.Diagnostics
}

// Parse reads the text of workflow.md. It reports only damage to the
// file's blocks; Check makes the other checks.
func Parse(source string) (*Workflow, schemas.Diagnostics) {
	p := new(workflowParser)
	lines := p.splitLines(strings.ReplaceAll(source, "\r", "\n"))
	p.markPlatformBlocks(lines)
	p.readSections(p.takeStates(lines))
	return &p.Workflow, p.problems
}

// splitLines tells prose from fenced code and comments, which hold no structure.
func (p *workflowParser) splitLines(source string) Passage {
	lines := make(Passage, 0, strings.Count(source, "\n")+1)
	var opener workflowLine // of the fence or comment that is open
	var fence string
	for raw := range strings.SplitSeq(source, "\n") {
		line, trimmed := workflowLine{text: raw, number: len(lines) + 1, kind: opener.kind}, strings.TrimSpace(raw)
		switch {
		case opener.kind == codeLine && strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "",
			opener.kind == commentLine && strings.Contains(trimmed, "-->"):
			opener = workflowLine{}
		case opener.kind != proseLine:
		case openingFence(trimmed) != "":
			line.kind = codeLine
			opener, fence = line, openingFence(trimmed)
		case strings.HasPrefix(trimmed, "<!--"):
			if _, after, closed := strings.Cut(trimmed, "-->"); !closed {
				line.kind = commentLine
				opener = line
			} else if after == "" {
				line.kind = commentLine
			}
		}
		lines = append(lines, line)
	}
	switch opener.kind {
	case commentLine:
		p.neverClosed(opener, "comment", "-->")
	case codeLine:
		p.neverClosed(opener, "code fence", fence)
	}
	return lines
}

func (p *workflowParser) neverClosed(opener workflowLine, what, closer string) {
	p.problems.Add(neverClosed(opener, what, closer))
}

func neverClosed(opener workflowLine, what, closer string) schemas.Diagnostic {
	return schemas.Errorf(opener.position(), "this %s is never closed", what).
		WithHint("end it with the line %s", text.Shorten(closer, 200))
}

// openingFence returns the run of backticks or tildes with which a line opens
// a fence, perhaps as the first thing in a list item.
func openingFence(line string) string {
	line = withoutBullet(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "" // inline code
	}
	return line[:len(line)-len(info)]
}

func withoutBullet(line string) string {
	bullet, rest, _ := strings.Cut(line, " ")
	switch strings.TrimLeft(bullet, "0123456789") {
	case "-", "*", "+", ".", ")":
		return strings.TrimSpace(rest)
	}
	return line
}

// markPlatformBlocks pairs each [/A, B] with its [A, B]. A line in brackets
// that nothing closes, such as [TODO], is text.
func (p *workflowParser) markPlatformBlocks(lines Passage) {
	openers := map[string]int{}
	for i, line := range lines {
		labels, closing := platformMarker(line.prose())
		if labels == nil {
			continue
		}
		key := strings.Join(labels, ",")
		start, isOpen := openers[key]
		switch {
		case !closing:
			openers[key] = i
		case !isOpen:
			p.problems.Add(schemas.Errorf(line.position(), "this closes no platform block").
				WithHint("open the block with the same names; blocks cannot nest"))
		default:
			block := &platformBlock{labels: labels, opener: lines[start]}
			for j := start; j <= i; j++ {
				lines[j].block = block
			}
			lines[start].kind, lines[i].kind = markerLine, markerLine
			p.blocks, openers = append(p.blocks, block), map[string]int{}
		}
	}
	for _, line := range lines {
		if labels, closing := platformMarker(line.prose()); labels != nil && !closing {
			p.unclosed = append(p.unclosed, line)
		}
	}
}

// platformMarker returns the folded, sorted labels of a line [A, B] or [/A, B].
func platformMarker(line string) (labels []string, closing bool) {
	if len(line) < 3 || line[0] != '[' || strings.IndexByte(line, ']') != len(line)-1 {
		return nil, false
	}
	list, closing := strings.CutPrefix(line[1:len(line)-1], "/")
	if strings.ContainsAny(list, "[:/") {
		return nil, false
	}
	for _, label := range text.SplitList(list) {
		labels = append(labels, text.FoldName(label))
	}
	slices.Sort(labels)
	return labels, closing
}

const stateTagWord = "workflow-state"

// stateTag reads the [workflow-state:NAME] or [/workflow-state:NAME] at the
// start of a line.
func stateTag(line string) (name, rest string, closing, ok bool) {
	if !strings.HasPrefix(line, "[") {
		return "", "", false, false
	}
	tag, rest, whole := strings.Cut(line[1:], "]")
	tag, closing = strings.CutPrefix(tag, "/")
	word, name, _ := strings.Cut(strings.Replace(tag, "：", ":", 1), ":")
	return strings.TrimSpace(name), rest, closing, whole && text.FoldName(word) == text.FoldName(stateTagWord)
}

// takeStates moves the state blocks out of lines, and returns what is left.
func (p *workflowParser) takeStates(lines Passage) (rest Passage) {
	var open *State
	abandon := func() {
		if open != nil {
			p.neverClosed(open.tag, "state block", "[/"+stateTagWord+":"+open.Name+"]")
			rest, open = append(rest, open.Body...), nil
		}
	}
	for _, line := range lines {
		name, after, closing, isTag := stateTag(line.prose())
		body, oneLine := cutClosingTag(after, name)
		switch {
		case isTag && !closing && oneLine:
			abandon()
			only := line
			only.text = body
			p.States = append(p.States, State{Name: name, Body: Passage{only}, tag: line})
		case !isTag || after != "":
			if open != nil {
				open.Body = append(open.Body, line)
			} else {
				rest = append(rest, line)
			}
		case !closing:
			abandon()
			open = &State{Name: name, tag: line}
		case open != nil && text.FoldName(open.Name) == text.FoldName(name):
			p.States, open = append(p.States, *open), nil
		case open != nil:
			abandon()
		default:
			p.problems.Add(schemas.Errorf(line.position(), "this closes no state block").
				WithHint("open the block with [%s:%s] on a line of its own", stateTagWord, name))
		}
	}
	abandon()
	return rest
}

// cutClosingTag returns the text before the tag with which s ends the named block.
func cutClosingTag(s, name string) (body string, found bool) {
	start := strings.LastIndex(s, "[/")
	if start < 0 {
		return "", false
	}
	closed, after, _, isTag := stateTag(s[start:])
	return s[:start], isTag && after == "" && text.FoldName(closed) == text.FoldName(name)
}
