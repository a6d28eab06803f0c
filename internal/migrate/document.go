package migrate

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

// A document is the header and body of an agent, skill, command or rule. Header
// keys that are not changed keep their spelling and their comments.
type document struct {
	lead    string // the header's comments above its first key
	entries []entry
	body    string
	// generated is true if the file had the notice that trellis-gen writes in its outputs.
	generated bool
}

// An entry is a header key. Its value has the types of a spec.Field.
type entry struct {
	key   string
	value any
	lines string // as typed, or empty if the value is new
}

// parseMarkdown reads a file as leniently as the source's loader does.
func parseMarkdown(kind spec.Kind, file string, data []byte) (*document, error) {
	source, problems := schemas.DecodeText(file, data)
	if problems != nil {
		return nil, problems
	}
	md, problems := frontmatter.Split(file, source)
	if problems != nil || !md.HasHeader {
		return &document{body: source}, problems.Err()
	}
	root, problems := frontmatter.Parse(schemas.Kind(kind), file, md)
	if problems.HasErrors() {
		return nil, problems
	}
	d := splitEntries(md.Header, md.HeaderLine, root)
	d.body = md.Body
	return d, nil
}

// splitEntries gives each key of a parsed header its lines.
func splitEntries(header string, firstLine int, root *yaml.Node) *document {
	lead, typed := yamledit.Split(header, firstLine, root)
	d := &document{lead: withoutLines(lead, isNotice), generated: withoutLines(header, isNotice) != header}
	for i, lines := range typed {
		key, value := root.Content[2*i], root.Content[2*i+1]
		d.entries = append(d.entries, entry{key: key.Value, value: spec.ValueOf(value), lines: withoutLines(lines, isNotice)})
	}
	return d
}

func isNotice(line string) bool { return strings.TrimSpace(line) == "# "+prompt.Notice }

func withoutLines(text string, unwanted func(line string) bool) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), unwanted), "")
}

// parseNative reads a client's file. In a JSON or TOML file the body is one of
// the fields, and the document has it both as that entry and as its body.
func parseNative(kind spec.Kind, target *platforms.Target, file string, data []byte) (*document, error) {
	format := (&platforms.Target{Path: file}).Format()
	if format == platforms.Markdown {
		return parseMarkdown(kind, file, data)
	}
	values, err := merge.Decode(file, settingsFormat(file), data)
	if err != nil {
		return nil, err
	}
	d := &document{generated: bytes.HasPrefix(data, []byte("# "+prompt.Notice))}
	if !d.generated && format == platforms.TOML {
		d.lead = tomlComments(data)
	}
	for _, member := range values {
		d.set(member.Key, fieldValue(member.Value))
	}
	if field := fieldFrom(target, "body"); field != nil {
		d.body = d.text(field.Key)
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

func settingsFormat(file string) merge.Format {
	if strings.HasSuffix(file, ".toml") {
		return merge.TOML
	}
	return merge.JSONC
}

// fieldValue converts a value from JSON, TOML or platform data to the types of a spec.Field.
func fieldValue(value any) any {
	switch value := value.(type) {
	case nil, string, bool:
		return value
	case spec.Fields:
		fields := spec.Fields{}
		for _, member := range value {
			fields = append(fields, spec.Field{Key: member.Key, Value: fieldValue(member.Value)})
		}
		return fields
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = fieldValue(element)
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

func (d *document) index(key string) int {
	return slices.IndexFunc(d.entries, func(e entry) bool { return strings.EqualFold(e.key, key) })
}

func (d *document) has(key string) bool { return d.index(key) >= 0 }

func (d *document) get(key string) any {
	if i := d.index(key); i >= 0 {
		return d.entries[i].value
	}
	return nil
}

func (d *document) text(key string) string {
	value, _ := d.get(key).(string)
	return value
}

func (d *document) fields(key string) spec.Fields {
	value, _ := d.get(key).(spec.Fields)
	return value
}

func (d *document) set(key string, value any) {
	switch i := d.index(key); {
	case i < 0:
		d.entries = append(d.entries, entry{key: key, value: value})
	case !reflect.DeepEqual(d.entries[i].value, value):
		lines := yamledit.Entry(key, value) + yamledit.TrailingComments(d.entries[i].lines)
		d.entries[i] = entry{key: key, value: value, lines: lines}
	}
}

func (d *document) remove(key string) {
	if i := d.index(key); i >= 0 {
		d.entries = slices.Delete(d.entries, i, i+1)
	}
}

// override sets a native field for one platform. A nil value leaves it out.
func (d *document) override(platform, key string, value any) {
	all := d.fields("overrides")
	own, _ := valueIn(all, platform).(spec.Fields)
	d.set("overrides", withField(all, platform, withField(own, key, value)))
}

func (d *document) overrides(platform, key string) bool {
	own, _ := valueIn(d.fields("overrides"), platform).(spec.Fields)
	return own.Index(key) >= 0
}

func valueIn(fields spec.Fields, key string) any {
	if i := fields.Index(key); i >= 0 {
		return fields[i].Value
	}
	return nil
}

func withField(fields spec.Fields, key string, value any) spec.Fields {
	fields = slices.Clone(fields)
	if i := fields.Index(key); i >= 0 {
		fields[i].Value = value
		return fields
	}
	return append(fields, spec.Field{Key: key, Value: value})
}

func (d *document) clone() *document {
	twin := *d
	twin.entries = slices.Clone(d.entries)
	return &twin
}

func (d *document) header() string {
	var header strings.Builder
	header.WriteString(d.lead)
	for _, e := range d.entries {
		if e.lines == "" {
			e.lines = yamledit.Entry(e.key, e.value)
		}
		header.WriteString(e.lines)
	}
	return header.String()
}

func (d *document) String() string {
	header := d.header()
	if md, problems := frontmatter.Split("", d.body); header == "" && !md.HasHeader && problems == nil {
		return d.body
	}
	return "---\n" + header + "---\n" + d.body
}

func list(words []string) []any {
	values := make([]any, len(words))
	for i, word := range words {
		values[i] = word
	}
	return values
}
