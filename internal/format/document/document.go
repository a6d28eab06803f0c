// Package document reads and changes the header and body of an agent, skill,
// command or rule, in the source or in a client's file.
package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// A Document is the header and body of an agent, skill, command or rule. Header
// keys that are not changed keep their spelling and their comments.
type Document struct {
	Lead    string // the header's comments above its first key
	Entries []Entry
	Body    string
}

// An Entry is a header key. Its value has the types of a spec.Field.
type Entry struct {
	Key   string
	Value any
	lines string // as typed, or empty if the value is new
}

// Parse reads a file as leniently as the source's loader does.
func Parse(kind spec.Kind, file string, data []byte) (*Document, error) {
	source, problems := schemas.DecodeText(file, data)
	if problems != nil {
		return nil, problems
	}
	md, problems := frontmatter.Split(file, source)
	if problems != nil || !md.HasHeader {
		return &Document{Body: source}, problems.Err()
	}
	root, problems := frontmatter.Parse(schemas.Kind(kind), file, md)
	if problems.HasErrors() {
		return nil, problems
	}
	d := Split(md.Header, md.HeaderLine, root)
	d.Body = md.Body
	return d, nil
}

// Split gives each key of a parsed header its lines.
func Split(header string, firstLine int, root *yaml.Node) *Document {
	lead, typed := yamledit.Split(header, firstLine, root)
	d := &Document{Lead: withoutLines(lead, isNotice)}
	for i, lines := range typed {
		key, value := root.Content[2*i], root.Content[2*i+1]
		d.Entries = append(d.Entries, Entry{Key: key.Value, Value: spec.ValueOf(value), lines: withoutLines(lines, isNotice)})
	}
	return d
}

func isNotice(line string) bool {
	comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "# ")
	return isComment && prompt.IsNotice(comment)
}

func withoutLines(text string, unwanted func(line string) bool) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), unwanted), "")
}

// ParseNative reads a client's file. In a JSON or TOML file the body is one of
// the fields, and the document has it both as that entry and as its body.
func ParseNative(kind spec.Kind, target *platforms.Target, file string, data []byte) (*Document, error) {
	format := (&platforms.Target{Path: file}).Format()
	if format == platforms.Markdown {
		return Parse(kind, file, data)
	}
	values, err := merge.Decode(file, merge.FormatOf(file), data)
	if err != nil {
		return nil, err
	}
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	d := new(Document)
	if format == platforms.TOML && !isNotice(string(firstLine)) {
		d.Lead = tomlComments(data)
	}
	for _, member := range values {
		d.Set(member.Key, Value(member.Value))
	}
	if field := target.FieldFrom("body"); field != nil {
		d.Body = d.Text(field.Key)
	}
	return d, nil
}

// tomlComments returns all of a file's comments, one on each line.
func tomlComments(data []byte) string {
	var comments strings.Builder
	var collect func(node *unstable.Node)
	collect = func(node *unstable.Node) {
		for ; node != nil; node = node.Next() {
			if node.Kind == unstable.Comment {
				comments.WriteString(strings.TrimSpace(string(node.Data)) + "\n")
			}
			collect(node.Child())
		}
	}
	source, _ := text.Decode(data) // decoding its values reports a fault
	parser := unstable.Parser{KeepComments: true}
	for parser.Reset([]byte(source)); parser.NextExpression(); {
		collect(parser.Expression())
	}
	return comments.String()
}

// Value converts a value from JSON, TOML or platform data to the types of a spec.Field.
func Value(value any) any {
	switch value := value.(type) {
	case nil, string, bool:
		return value
	case spec.Fields:
		fields := spec.Fields{}
		for _, member := range value {
			fields = append(fields, spec.Field{Key: member.Key, Value: Value(member.Value)})
		}
		return fields
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = Value(element)
		}
		return list
	}
	var node yaml.Node
	encoded, _ := json.Marshal(value) // it was decoded from text
	if yaml.Unmarshal(encoded, &node) != nil || len(node.Content) == 0 {
		return fmt.Sprint(value)
	}
	return spec.ValueOf(node.Content[0])
}

func (d *Document) index(key string) int {
	return slices.IndexFunc(d.Entries, func(e Entry) bool { return strings.EqualFold(e.Key, key) })
}

// Has reports whether the header has a key, in any letter case.
func (d *Document) Has(key string) bool { return d.index(key) >= 0 }

// Get returns a key's value, or nil.
func (d *Document) Get(key string) any {
	if i := d.index(key); i >= 0 {
		return d.Entries[i].Value
	}
	return nil
}

// Text returns a key's value if it is a text.
func (d *Document) Text(key string) string {
	value, _ := d.Get(key).(string)
	return value
}

// Fields returns a key's value if it is a map.
func (d *Document) Fields(key string) spec.Fields {
	value, _ := d.Get(key).(spec.Fields)
	return value
}

// Set gives a key a value, and adds the key at the end if it is new.
func (d *Document) Set(key string, value any) {
	switch i := d.index(key); {
	case i < 0:
		d.Entries = append(d.Entries, Entry{Key: key, Value: value})
	case !reflect.DeepEqual(d.Entries[i].Value, value):
		lines := yamledit.Entry(key, value) + yamledit.TrailingComments(d.Entries[i].lines)
		d.Entries[i] = Entry{Key: key, Value: value, lines: lines}
	}
}

// Remove takes a key out of the header.
func (d *Document) Remove(key string) {
	if i := d.index(key); i >= 0 {
		d.Entries = slices.Delete(d.Entries, i, i+1)
	}
}

// Override sets a native field for one platform. A nil value leaves it out.
func (d *Document) Override(platform, key string, value any) {
	all := d.Fields("overrides")
	own, _ := all.Get(platform).(spec.Fields)
	d.Set("overrides", all.With(platform, own.With(key, value)))
}

// Overrides reports whether the header overrides a native field for a platform.
func (d *Document) Overrides(platform, key string) bool {
	own, _ := d.Fields("overrides").Get(platform).(spec.Fields)
	return own.Index(key) >= 0
}

// Clone returns a copy that can be changed.
func (d *Document) Clone() *Document {
	twin := *d
	twin.Entries = slices.Clone(d.Entries)
	return &twin
}

// Header returns the lines between the header's fences.
func (d *Document) Header() string {
	var header strings.Builder
	header.WriteString(d.Lead)
	for _, e := range d.Entries {
		if e.lines == "" {
			e.lines = yamledit.Entry(e.Key, e.Value)
		}
		header.WriteString(e.lines)
	}
	return header.String()
}

func (d *Document) String() string {
	header := d.Header()
	if md, problems := frontmatter.Split("", d.Body); header == "" && !md.HasHeader && problems == nil {
		return d.Body
	}
	return "---\n" + header + "---\n" + d.Body
}

// Comments returns the comments that follow an entry's value.
func (e Entry) Comments() string { return strings.TrimLeft(yamledit.TrailingComments(e.lines), "\n") }

// List returns words as a header's value.
func List(words []string) []any {
	values := make([]any, len(words))
	for i, word := range words {
		values[i] = word
	}
	return values
}

// Words reads a header's value that is a list, or a text with commas.
func Words(value any) []string {
	elements, isList := value.([]any)
	if !isList && value != nil {
		elements = []any{value}
	}
	all := []string{}
	for _, element := range elements {
		all = append(all, text.SplitList(fmt.Sprint(element))...)
	}
	return all
}

// Bare returns the entry without those comments.
func (e Entry) Bare() Entry {
	e.lines = strings.TrimSuffix(e.lines, yamledit.TrailingComments(e.lines))
	return e
}

// Plain returns a value with Go maps in place of its spec.Fields.
func Plain(value any) any {
	switch value := value.(type) {
	case spec.Fields:
		table := map[string]any{}
		for _, field := range value {
			table[field.Key] = Plain(field.Value)
		}
		return table
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = Plain(element)
		}
		return list
	}
	return value
}
