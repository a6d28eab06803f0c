package merge

import (
	"fmt"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/encode"
)

// In TOML an element is a table, written as a [[section]] of an array of tables.

// A tomlElement is one such section: its value, and the statements from first up to end.
type tomlElement struct {
	value      map[string]any
	first, end int
}

// elements lists the sections of an array that the file had and still has.
func (d *tomlDocument) elements(path []string) (elements []tomlElement) {
	table, key := d.lookUp(path)
	values, _ := table[key].([]map[string]any)
	for i, s := range d.statements {
		switch {
		case s.isHeader() && slices.Equal(s.path, path):
			if len(elements) == len(values) {
				return elements // the rest were added by us
			}
			elements = append(elements, tomlElement{values[len(elements)], i, i + 1})
		case s.under(path) && elements != nil:
			elements[len(elements)-1].end = i + 1
		}
	}
	return elements
}

func (d *tomlDocument) foundElement(e tomlElement) found {
	hasComment := func(s *statement) bool { return s.commented }
	return found{
		value: e.value, line: d.position(d.statements[e.first].offset).Line,
		commented: slices.ContainsFunc(d.statements[e.first:e.end], hasComment),
	}
}

func (d *tomlDocument) findElement(at address) (found, bool) {
	for _, e := range d.elements(at.path) {
		if hashOf(e.value) == at.element {
			return d.foundElement(e), true
		}
	}
	return found{}, false
}

// editedCopy finds an element that has the wanted one's Identity and other values.
func (d *tomlDocument) editedCopy(w *wanted) (address, found, bool) {
	for _, e := range d.elements(w.path) {
		at := address{w.path, hashOf(e.value)}
		for _, value := range e.value {
			if w.Identity != "" && value == w.Identity && d.plan.byKey[at.key()] == nil {
				return at, d.foundElement(e), true
			}
		}
	}
	return address{}, found{}, false
}

func (d *tomlDocument) putElement(w *wanted) error {
	name := encode.TOMLKey(w.path...)
	if w.value.open != '{' {
		return fmt.Errorf("%s: only tables can be merged into the TOML array %s", d.file, name)
	}
	table, key := d.lookUp(w.path)
	if _, areSections := table[key].([]map[string]any); table[key] != nil && !areSections {
		s := d.statements[slices.IndexFunc(d.statements, func(s *statement) bool { return s.under(w.path) || s.encloses(w.path) })]
		return d.errorAt(s.offset, "write each of its tables as a [["+name+"]] section", "nothing can be added to %s", name)
	}
	section := d.render(w, true, 0)
	section[0].text = "[[" + name + "]]" + d.eol
	if len(d.statements) > 0 {
		d.statements = append(d.statements, &statement{text: d.eol})
	}
	d.statements = append(d.statements, section...)
	return nil
}

func (d *tomlDocument) removeElement(at address) {
	elements := d.elements(at.path)
	n := slices.IndexFunc(elements, func(e tomlElement) bool { return hashOf(e.value) == at.element })
	for i := elements[n].end - 1; i >= elements[n].first; i-- {
		if d.statements[i].under(at.path) {
			i = d.drop(i)
		}
	}
	table, key := d.lookUp(at.path)
	table[key] = slices.Delete(table[key].([]map[string]any), n, n+1)
}
