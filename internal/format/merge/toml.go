package merge

import (
	"errors"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
)

// A tomlDocument is a TOML file as a list of statements.
type tomlDocument struct {
	source
	statements []*statement
	values     map[string]any // as read, less what was removed
	unended    bool           // the last line has no line end
	plan       *plan
}

// A statement is whole lines: a table's header, a key with its value, or a
// line with neither.
type statement struct {
	text      string
	path      []string // from the top level; nil for a blank or comment line
	table     int      // how much of path the table's header gives
	offset    int
	commented bool
}

func (s *statement) isHeader() bool { return s.path != nil && s.table == len(s.path) }

func (s *statement) under(path []string) bool {
	return len(s.path) >= len(path) && s.path != nil && slices.Equal(s.path[:len(path)], path)
}

func parseTOML(src source, p *plan) (document, error) {
	d := &tomlDocument{source: src, values: map[string]any{}, plan: p}
	if d.unended = src.text != "" && !strings.HasSuffix(src.text, "\n"); d.unended {
		d.text += d.eol
	}
	if err := d.split(); err != nil {
		return nil, err
	}
	// The parser that gives offsets overlooks keys that are set twice.
	if _, err := toml.Decode(src.text, &d.values); err != nil {
		failure, _ := errors.AsType[toml.ParseError](err)
		return nil, d.syntaxError(failure.Position.Start, "TOML", failure.Message)
	}
	return d, nil
}

func (d *tomlDocument) split() error {
	var parser unstable.Parser
	parser.Reset([]byte(d.text))
	var table []string
	done := 0
	for parser.NextExpression() {
		expression := parser.Expression()
		var path []string
		start, end := len(d.text), 0
		for key := expression.Key(); key.Next(); {
			raw := key.Node().Raw
			path, start, end = append(path, string(key.Node().Data)), min(start, int(raw.Offset)), int(raw.Offset+raw.Length)
		}
		if expression.Kind == unstable.KeyValue {
			path, end = slices.Concat(table, path), int(expression.Raw.Offset+expression.Raw.Length)
		} else {
			table = path
		}
		rest, _, _ := strings.Cut(d.text[end:], "\n")
		start, end = strings.LastIndexByte(d.text[:start], '\n')+1, end+len(rest)+1
		d.statements = append(append(d.statements, plainLines(d.text[done:start])...), &statement{
			text: d.text[start:end], path: path, table: len(table), offset: start, commented: strings.Contains(rest, "#"),
		})
		done = end
	}
	if failure, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		return d.syntaxError(cap(parser.Data())-cap(failure.Highlight), "TOML", failure.Message)
	}
	d.statements = append(d.statements, plainLines(d.text[done:])...)
	return parser.Error()
}

func plainLines(text string) (lines []*statement) {
	for line := range strings.Lines(text) {
		lines = append(lines, &statement{text: line})
	}
	return lines
}

func (d *tomlDocument) bytes() []byte {
	var out strings.Builder
	for _, s := range d.statements {
		out.WriteString(s.text)
	}
	text := out.String()
	if d.unended {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	}
	return []byte(d.mark + text)
}

// lookUp returns the table that holds the last key of a path, or nil.
func (d *tomlDocument) lookUp(path []string) (table map[string]any, key string) {
	table = d.values
	for _, name := range path[:len(path)-1] {
		table, _ = table[name].(map[string]any)
	}
	return table, path[len(path)-1]
}

func (d *tomlDocument) find(at address) (found, bool) {
	if at.element != "" {
		return d.findElement(at)
	}
	table, key := d.lookUp(at.path)
	value, ok := table[key]
	if !ok {
		return found{}, false
	}
	f := found{value: value}
	for _, s := range d.statements {
		if s.under(at.path) || s.encloses(at.path) {
			if f.commented = f.commented || s.commented; f.line == 0 {
				f.line = d.position(s.offset).Line
			}
		}
	}
	return f, true
}

// encloses reports whether path leads into the statement's inline value.
func (s *statement) encloses(path []string) bool {
	return s.path != nil && !s.isHeader() && len(s.path) < len(path) && slices.Equal(s.path, path[:len(s.path)])
}

func (d *tomlDocument) obstacle(w *wanted) (address, found, bool) {
	for depth := 1; depth < len(w.path); depth++ {
		table, key := d.lookUp(w.path[:depth])
		value, set := table[key]
		_, isTable := value.(map[string]any)
		// Nothing can be added to an inline table. A default is then left out, and
		// put reports an error for any other entry.
		if set && (!isTable || w.yields() && d.inlineAround(w.path) != nil) {
			at := address{path: w.path[:depth]}
			f, _ := d.find(at)
			return at, f, true
		}
	}
	if w.Element {
		return d.editedCopy(w)
	}
	return address{}, found{}, false
}

func (d *tomlDocument) inlineAround(path []string) *statement {
	if i := slices.IndexFunc(d.statements, func(s *statement) bool { return s.encloses(path) }); i >= 0 {
		return d.statements[i]
	}
	return nil
}

func (d *tomlDocument) put(w *wanted) error {
	if s := d.inlineAround(w.path); s != nil {
		hint := "write it as a [" + encode.TOMLKey(s.path...) + "] section"
		return d.errorAt(s.offset, hint, "%s cannot be added to an inline table", encode.TOMLKey(w.path...))
	}
	if w.Element {
		return d.putElement(w)
	}
	first := slices.IndexFunc(d.statements, func(s *statement) bool { return s.under(w.path) })
	isSection := w.value.open == '{'
	if first >= 0 {
		old := d.statements[first]
		if isSection && old.isHeader() || !old.isHeader() && len(old.path) == len(w.path) {
			d.statements = slices.DeleteFunc(d.statements, func(s *statement) bool { return s.under(w.path) })
			d.statements = slices.Insert(d.statements, first, d.render(w, old.isHeader(), old.table)...)
			return nil
		}
		d.remove(w.address)
	}
	if isSection {
		d.addSection(w.path, d.render(w, true, 0))
	} else {
		d.addKey(w)
	}
	return nil
}

// render writes an entry as a section, or as a key in a table of a given depth.
func (d *tomlDocument) render(w *wanted, asSection bool, table int) []*statement {
	if !asSection {
		return []*statement{d.keyValue(w.path, table, w.value)}
	}
	section := []*statement{d.header(w.path)}
	for _, it := range w.value.items {
		section = append(section, d.keyValue(append(slices.Clip(w.path), it.name), len(w.path), it.value))
	}
	return section
}

func (d *tomlDocument) header(path []string) *statement {
	return &statement{text: "[" + encode.TOMLKey(path...) + "]" + d.eol, path: path, table: len(path)}
}

func (d *tomlDocument) keyValue(path []string, table int, value *node) *statement {
	return &statement{text: encode.TOMLKey(path[table:]...) + " = " + tomlValue(value) + d.eol, path: path, table: table}
}

// addSection adds a section at the end, but ahead of ours that should follow it.
func (d *tomlDocument) addSection(path []string, section []*statement) {
	at := len(d.statements)
	for i, s := range slices.Backward(d.statements) {
		if !s.isHeader() {
			continue
		}
		if !d.plan.follows(address{path: s.path}, address{path: path}) || i > 0 && !d.isBlank(i-1) {
			break
		}
		at = max(i-1, 0)
		if i == 0 {
			d.statements = slices.Insert(d.statements, 0, append(section, &statement{text: d.eol})...)
			return
		}
	}
	if len(d.statements) > 0 {
		section = slices.Insert(section, 0, &statement{text: d.eol})
	}
	d.statements = slices.Insert(d.statements, at, section...)
}

// addKey adds a key after the last one of its table, in that one's form.
func (d *tomlDocument) addKey(w *wanted) {
	parent := w.path[:len(w.path)-1]
	for i, s := range slices.Backward(d.statements) {
		if s.under(parent) && s.table <= len(parent) {
			d.statements = slices.Insert(d.statements, i+1, d.keyValue(w.path, s.table, w.value))
			return
		}
	}
	if len(parent) > 0 {
		d.addSection(parent, []*statement{d.header(parent), d.keyValue(w.path, len(parent), w.value)})
		d.plan.marks[markOn(parent, created)] = true
		return
	}
	top := 0
	if len(d.statements) > 0 && strings.HasPrefix(d.statements[0].text, "#:") {
		top = 1 // a directive, such as #:schema, must stay first
	}
	d.statements = slices.Insert(d.statements, top, d.keyValue(w.path, 0, w.value))
}

func (d *tomlDocument) isBlank(i int) bool {
	return i >= 0 && i < len(d.statements) && strings.TrimRight(d.statements[i].text, "\r\n") == ""
}

func (d *tomlDocument) reorder(*wanted) {} // a table has no order

func (d *tomlDocument) remove(at address) {
	if at.element != "" {
		d.removeElement(at)
		return
	}
	table, key := d.lookUp(at.path)
	delete(table, key)
	for i := len(d.statements) - 1; i >= 0; i-- {
		if d.statements[i].under(at.path) {
			i = d.drop(i)
		}
	}
}

// drop removes a statement, and a header's blank line with it. It returns where
// the removed text began.
func (d *tomlDocument) drop(i int) int {
	start, end := i, i+1
	if header := d.statements[i].isHeader(); header && d.isBlank(i-1) {
		start--
	} else if header && i == 0 && d.isBlank(1) {
		end++
	}
	d.statements = slices.Delete(d.statements, start, end)
	return start
}

func (d *tomlDocument) undo(path []string, _ string) {
	inTable := func(s *statement) bool { return s.under(path) && s.table == len(path) }
	i := slices.IndexFunc(d.statements, inTable)
	if i >= 0 && d.statements[i].isHeader() && !d.statements[i].commented && !slices.ContainsFunc(d.statements[i+1:], inTable) {
		d.drop(i)
	}
}

func tomlValue(n *node) string {
	parts := make([]string, len(n.items))
	for i, it := range n.items {
		if parts[i] = tomlValue(it.value); n.open == '{' {
			parts[i] = encode.TOMLKey(it.name) + " = " + parts[i]
		}
	}
	switch {
	case n.isString():
		return encode.TOMLString(n.text)
	case n.open == '[':
		return "[" + strings.Join(parts, ", ") + "]"
	case n.open == '{' && len(parts) == 0:
		return "{}"
	case n.open == '{':
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return n.literal
}
