package merge

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
)

// A jsonDocument is a JSON or JSONC file whose top level is an object.
type jsonDocument struct {
	head, foot string
	root       *node // nil if the file has no value
	style      style
	plan       *plan
}

func parseJSON(src source, format Format, p *plan) (document, error) {
	d := &jsonDocument{head: src.mark, foot: src.text, style: style{src.eol, "  "}, plan: p}
	// The parser needs a line end after a final comment.
	parsed, err := hujson.Parse([]byte(src.text + "\n"))
	if err != nil {
		// A file of blanks and comments parses once a value is put before it.
		empty, emptyErr := hujson.Parse([]byte("0 " + src.text + "\n"))
		if emptyErr == nil && (format == JSONC || empty.IsStandard()) {
			return d, nil
		}
		return nil, jsonError(src, err)
	}
	if format == JSON && !parsed.IsStandard() {
		syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(src.text), new(json.RawMessage)))
		return nil, src.errorAt(int(syntax.Offset)-1, "remove it; a client may ignore the whole file otherwise",
			"invalid JSON: this file cannot hold a comment or a comma before a closing bracket")
	}
	if d.root = (&converter{text: src.text}).node(&parsed); d.root.open != '{' {
		return nil, src.errorAt(parsed.StartOffset, "", "the file must hold one JSON object")
	}
	d.head, d.foot = src.mark+src.text[:parsed.StartOffset], src.text[parsed.EndOffset:]
	if len(d.root.items) > 0 {
		if indent, _ := d.root.items[0].indent(); indent != "" {
			d.style.unit = indent
		}
	}
	return d, nil
}

func jsonError(src source, err error) error {
	var line, column, offset int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // else the file's start
	for text := range strings.Lines(src.text) {
		if line--; line <= 0 {
			break
		}
		offset += len(text)
	}
	message, _, _ := strings.Cut(errors.Unwrap(err).Error(), ": \"") // what follows is the file's own text
	return src.syntaxError(offset+column-1, "JSON", message)
}

func (d *jsonDocument) bytes() []byte {
	var out strings.Builder
	out.WriteString(d.head)
	if d.root != nil {
		d.root.fitLists(d.style)
		d.root.print(&out)
	}
	out.WriteString(d.foot)
	return []byte(out.String())
}

// A spot is a list or object, with the indent of the line that it starts on.
type spot struct {
	*node
	indent  string
	ownLine bool
}

func (s spot) enter(it *item) spot {
	if indent, ownLine := it.indent(); ownLine {
		return spot{it.value, indent, true}
	}
	return spot{it.value, s.indent, false}
}

// locate returns the item at an address, or nil, and its container.
func (d *jsonDocument) locate(at address) (container spot, it *item) {
	container = spot{node: d.root, ownLine: true}
	for i, name := range at.steps() {
		if i > 0 {
			container = container.enter(it)
		}
		if container.node == nil || container.open != at.bracket(i) {
			return container, nil
		}
		if it = container.get(name); it == nil {
			return container, nil
		}
	}
	return container, it
}

// steps names the items on the way to an address.
func (a address) steps() []string {
	if a.element == "" {
		return a.path
	}
	return append(slices.Clip(a.path), a.element)
}

// bracket tells whether a step looks into an array, '[', or an object, '{'.
func (a address) bracket(step int) byte {
	if step == len(a.path) {
		return '['
	}
	return '{'
}

// child returns the address of a named item in the container of a step.
func (a address) child(step int, name string) address {
	if step == len(a.path) {
		return address{a.path, name}
	}
	return address{path: append(slices.Clip(a.path[:step]), name)}
}

func (n *node) found() found { return found{n.plain(), n.line, n.text, n.commented()} }

func (d *jsonDocument) find(at address) (found, bool) {
	if _, it := d.locate(at); it != nil {
		return it.value.found(), true
	}
	// The team's "bash": "ask" is short for "bash": {"*": "ask"}.
	if last := len(at.path) - 1; last > 0 && at.path[last] == CatchAll && at.element == "" {
		if _, it := d.locate(address{path: at.path[:last]}); it != nil && it.value.isString() {
			return it.value.found(), true
		}
	}
	return found{}, false
}

func (d *jsonDocument) obstacle(w *wanted) (address, found, bool) {
	var it *item
	for step := 1; step < len(w.steps()); step++ {
		at := address{path: w.path[:step]}
		if _, it = d.locate(at); it == nil {
			return address{}, found{}, false
		}
		theirArray := w.bracket(step) == '[' && !d.plan.marks[markOn(at.path, created)]
		wraps := it.value.isString() && (w.Shorthand || w.bracket(step) == '[')
		if it.value.open != w.bracket(step) && !wraps || theirArray && w.yields() {
			return at, it.value.found(), true
		}
	}
	if w.Element && w.Identity != "" {
		for _, other := range it.value.items {
			if at := (address{w.path, other.name}); d.plan.byKey[at.key()] == nil && other.value.holds(w.Identity) {
				return at, other.value.found(), true
			}
		}
	}
	return address{}, found{}, false
}

func (d *jsonDocument) put(w *wanted) error {
	if d.root == nil {
		d.root, d.foot = &node{open: '{', tail: d.style.eol}, d.style.eol+d.foot
		if !d.plan.marks[fileClaim] {
			d.plan.marks[markOn(nil, created)] = true
		}
	}
	container, steps := spot{node: d.root, ownLine: true}, w.steps()
	for step, name := range steps {
		it := container.get(name)
		if it == nil {
			it = &item{name: name}
			d.add(container, it, w, step)
		}
		inner := container.enter(it)
		if step == len(steps)-1 {
			rewritten := it.value != nil
			it.value, container.rising = w.value, container.rising && !rewritten
			if it.value.layOut(inner.indent, inner.ownLine, d.style); rewritten {
				d.reorder(w)
			}
			break
		}
		if it.value == nil || it.value.isString() {
			it.value = d.newContainer(inner, w, step+1)
		}
		container = container.enter(it)
	}
	return nil
}

// newContainer makes the array or object that a step looks into. A lone string
// that stands in its place becomes its first item.
func (d *jsonDocument) newContainer(s spot, w *wanted, step int) *node {
	n, mark := &node{open: w.bracket(step)}, created
	if s.ownLine {
		n.tail = d.style.eol + s.indent
	}
	if s.node != nil {
		it := &item{value: s.node}
		if mark = wrapped; n.open == '{' {
			it.name, it.label = CatchAll, quote(CatchAll)+": "
		}
		n.insert(0, it, s.indent, d.style)
	}
	d.plan.marks[markOn(w.path[:step], mark)] = true
	return n
}

func (d *jsonDocument) add(container spot, it *item, w *wanted, step int) {
	if container.open == '{' {
		it.label = quote(it.name) + ": "
	}
	if len(container.items) == 0 && container.tail == "" && container.ownLine {
		container.tail = d.style.eol + container.indent
		if !d.plan.marks[markOn(w.path[:step], created)] {
			d.plan.marks[markOn(w.path[:step], opened)] = true
		}
	}
	i := d.position(container.node, it, w, step)
	if container.open == '[' && d.overflows(w) {
		d.plan.marks[markOn(w.path, folded)] = true
	}
	container.insert(i, it, container.indent, d.style)
	container.ours = d.laysOut(w.path[:step])
}

// laysOut reports whether the layout of a container is ours to choose.
func (d *jsonDocument) laysOut(path []string) bool {
	return d.plan.marks[markOn(path, created)] || d.plan.marks[markOn(path, folded)]
}

// overflows reports whether an element would take a list that is laid out as Prettier would, on
// one line, past the line's width. Other layouts are left alone, since we could not restore them.
func (d *jsonDocument) overflows(w *wanted) bool {
	parent, it := d.locate(address{path: w.path})
	if it == nil || w.value.open != 0 || d.laysOut(w.path) || !it.value.isOneLine() {
		return false
	}
	width, fitted := parent.oneLineWidth(slices.Index(parent.items, it))
	return fitted && width <= encode.LineWidth && width+utf8.RuneCountInString(", "+w.value.literal) > encode.LineWidth
}

func (w *wanted) orderOf(sibling *item) int {
	if sibling.name == w.path[len(w.path)-1] {
		return 0
	}
	return w.Order(sibling.name, sibling.value.text)
}

// limit returns the position of the first sibling that must come after w.
func (w *wanted) limit(siblings []*item) int {
	if i := slices.IndexFunc(siblings, func(it *item) bool { return w.orderOf(it) < 0 }); i >= 0 {
		return i
	}
	return len(siblings)
}

func (d *jsonDocument) reorder(w *wanted) {
	container, it := d.locate(w.address)
	if w.Order == nil || it == nil || it.name != CatchAll && w.findsRising(container.node) {
		return
	}
	i, limit := slices.Index(container.items, it), w.limit(container.items)
	if i > limit || slices.ContainsFunc(container.items[i:limit], func(other *item) bool { return w.orderOf(other) > 0 }) {
		container.delete(it)
		d.add(container, &item{name: it.name, value: it.value}, w, len(w.steps())-1)
	}
}

func (d *jsonDocument) remove(at address) {
	if container, it := d.locate(at); it != nil {
		container.delete(it)
		container.ours = at.element != "" && d.laysOut(at.path)
	}
}

func (d *jsonDocument) undo(path []string, mark string) {
	n := d.root
	container, it := d.locate(address{path: path})
	if len(path) > 0 && it != nil {
		n = it.value
	}
	if n == nil || n.open == 0 || len(path) > 0 && it == nil || n.commented() {
		return
	}
	loneString := len(n.items) == 1 && n.items[0].value.isString() && (n.open == '[' || n.items[0].name == CatchAll)
	switch {
	case mark == wrapped && it != nil && loneString:
		it.value = n.items[0].value
	case len(n.items) > 0:
	case mark == opened, mark == folded:
		n.tail = ""
	case mark == created && it != nil:
		container.delete(it)
	case mark == created:
		d.root, d.foot = nil, strings.TrimPrefix(strings.TrimPrefix(d.foot, "\r"), "\n")
	}
}
