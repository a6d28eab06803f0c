package merge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/format/encode"
)

// A gap is the white space and comments between two items of a list or object.
// Gaps belong to the team, so insert splits one in a way that delete can undo
// exactly. Here the gap before "b" is split at its line end, so that the
// comment stays beside "a":
//
//	"a", // why        "a", // why
//	"b"           ->   "ours",
//	                   "b"

// A style is a file's line end and one level of its indent.
type style struct{ eol, unit string }

func hasComment(gap string) bool { return strings.Contains(gap, "/") }

// cutLastLine splits a gap before its last line end, if only an indent follows.
func cutLastLine(gap string) (head, line string, ok bool) {
	body := strings.TrimRight(gap, " \t")
	head, ok = strings.CutSuffix(body, "\n")
	if !ok {
		return gap, "", false
	}
	head = strings.TrimSuffix(head, "\r")
	return head, gap[len(head):], true
}

// cutFirstLine splits a gap before its first line end, which leaves a comment
// with the line that it ends.
func cutFirstLine(gap string) (head, rest string, ok bool) {
	head, _, ok = strings.Cut(gap, "\n")
	if !ok || strings.Contains(head, "/*") {
		return "", gap, false
	}
	head = strings.TrimSuffix(head, "\r")
	return head, gap[len(head):], true
}

// indent returns the indent of an item that starts a line.
func (it *item) indent() (indent string, ownLine bool) {
	_, line, ownLine := cutLastLine(it.before)
	return strings.TrimLeft(line, "\r\n"), ownLine
}

// insert puts an item at position i. The container's own line is indented by outer.
func (n *node) insert(i int, it *item, outer string, s style) {
	indent, ownLine := outer+s.unit, false
	if len(n.items) > 0 {
		if near, ok := n.items[min(i, len(n.items)-1)].indent(); ok {
			indent, ownLine = near, true
		}
	}
	newLine := s.eol + indent
	if i == len(n.items) {
		head, line, broken := cutLastLine(n.tail)
		switch {
		case broken:
			it.before, n.tail = head+newLine, line
		case ownLine:
			it.before = newLine
		case i > 0:
			it.before = " "
		case !hasComment(n.tail):
			it.before = n.tail
		}
	} else {
		next := n.items[i]
		head, rest, broken := cutFirstLine(next.before)
		switch {
		case broken:
			it.before, next.before = head+newLine, rest
		case i > 0:
			it.before = " "
		default:
			rest = strings.TrimLeft(rest, " \t")
			it.before, next.before = strings.TrimSuffix(next.before, rest), " "+rest
		}
	}
	n.items = slices.Insert(n.items, i, it)
	if n.index != nil {
		n.index[it.name] = it
	}
}

// delete takes an item out, and keeps the comments around it.
func (n *node) delete(it *item) {
	i := slices.Index(n.items, it)
	n.items = slices.Delete(n.items, i, i+1)
	delete(n.index, it.name)
	n.ahead = nil
	gap := &n.tail
	if i < len(n.items) {
		gap = &n.items[i].before
	}
	if hasComment(it.after) {
		*gap = it.after + *gap
	}
	head, _, ownLine := cutLastLine(it.before)
	startsLine := strings.HasPrefix(strings.TrimPrefix(*gap, "\r"), "\n")
	switch {
	case ownLine && (startsLine || !strings.Contains(head, "//")):
		*gap = head + *gap
	case hasComment(it.before):
		*gap = it.before + *gap
	case i == 0 && len(n.items) > 0 && strings.HasPrefix(*gap, " "):
		*gap = it.before + (*gap)[1:]
	}
}

// layOut gives a value of ours its line breaks. A value that shares its line
// with others stays on it. Lists of scalars are left to fitLists.
func (n *node) layOut(indent string, ownLine bool, s style) {
	ownLine = ownLine && slices.ContainsFunc(n.items, func(it *item) bool { return n.open == '{' || it.value.open != 0 })
	n.ours = true
	for i, it := range n.items {
		if n.open == '{' {
			it.label = quote(it.name) + ": "
		}
		if ownLine {
			it.before, n.tail = s.eol+indent+s.unit, s.eol+indent
		} else if i > 0 {
			it.before = " "
		}
		it.value.layOut(indent+s.unit, ownLine, s)
	}
}

// fitLists lays out our lists of scalars as Prettier would: on one line where
// that fits, else with a line for each element.
func (n *node) fitLists(s style) {
	for i, it := range n.items {
		list := it.value
		list.fitLists(s)
		if !list.ours {
			continue
		}
		width, ok := n.oneLineWidth(i)
		if !ok {
			continue
		}
		indent, _ := it.indent()
		first, between, last := "", " ", ""
		if width > encode.LineWidth {
			first, between, last = s.eol+indent+s.unit, s.eol+indent+s.unit, s.eol+indent
		} else {
			list.comma = false // a formatter adds one only to a list of several lines
		}
		for _, element := range list.items {
			element.before = between
		}
		list.items[0].before, list.tail = first, last
	}
}

// oneLineWidth returns the width of item i if it were on one line. It is false unless that is a
// list of scalars that starts a line.
func (n *node) oneLineWidth(i int) (width int, ok bool) {
	it, list := n.items[i], n.items[i].value
	indent, ownLine := it.indent()
	nested := slices.ContainsFunc(list.items, func(element *item) bool { return element.value.open != 0 })
	if list.open != '[' || !ownLine || nested || list.commented() || len(list.items) == 0 {
		return 0, false
	}
	width = utf8.RuneCountInString(indent + it.label)
	if n.comma || i < len(n.items)-1 {
		width++
	}
	for _, element := range list.items {
		width += utf8.RuneCountInString(element.value.literal) + len(", ") // the last pair is the brackets
	}
	return width, true
}

// isOneLine reports whether a list is spaced as fitLists spaces one that fits its line.
func (n *node) isOneLine() bool {
	for i, it := range n.items {
		if it.after != "" || i == 0 && it.before != "" || i > 0 && it.before != " " {
			return false
		}
	}
	return n.tail == "" && !n.comma
}
