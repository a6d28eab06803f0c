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
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// A document is a header and a body. What is not changed keeps its spelling,
// comments included.
type document struct {
	lead    string // the header's comments above its first key
	entries []entry
	body    string
	// generated is true of a file that carried our notice.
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
	d := &document{}
	lines := slices.Collect(strings.Lines(header))
	for i, line := range lines {
		if strings.TrimSpace(line) == "# "+prompt.Notice {
			lines[i], d.generated = "", true
		}
	}
	end := len(lines)
	for i := len(root.Content) - 2; i >= 0; i -= 2 {
		e := entry{key: root.Content[i].Value, value: spec.ValueOf(root.Content[i+1])}
		if start := root.Content[i].Line - firstLine; root.Style&yaml.FlowStyle == 0 && root.Content[i].Column == 1 && start >= 0 && start < end {
			e.lines, end = strings.TrimSuffix(strings.Join(lines[start:end], ""), "\n")+"\n", start
		}
		d.entries = append(d.entries, e)
	}
	slices.Reverse(d.entries)
	if len(d.entries) == 0 || d.entries[0].lines != "" {
		d.lead = strings.Join(lines[:end], "")
	}
	return d
}

// parseNative reads a client's file. Where the body is a field, it is both.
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

// tomlComments returns a file's comments, a line each, wherever they stand.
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

// fieldValue gives a value from JSON, TOML or platform data a header's types.
func fieldValue(value any) any {
	switch value := value.(type) {
	case nil, string, bool:
		return value
	case merge.Object:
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
		d.entries[i] = entry{key: key, value: value, lines: yamlLines(key, value) + trailingComments(d.entries[i].lines)}
	}
}

// trailingComments are the lines after a value, which are about the next key.
func trailingComments(typed string) string {
	lines := slices.Collect(strings.Lines(typed))
	start := len(lines)
	for start > 1 && (strings.HasPrefix(lines[start-1], "#") || lines[start-1] == "\n") {
		start--
	}
	return strings.Join(lines[start:], "")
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
			e.lines = yamlLines(e.key, e.value)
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

func yamlLines(key string, value any) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(yamlNode(spec.Fields{{Key: key, Value: value}})) // yamlNode makes valid nodes
	return out.String()
}

func yamlNode(value any) *yaml.Node {
	switch value := value.(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case string:
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
		// A block of lines could hold one that ends the header, or looks like a key.
		if strings.ContainsAny(value, "\n\r\u0085\u2028\u2029") {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	case spec.Fields:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, field := range value {
			node.Content = append(node.Content, yamlNode(field.Key), yamlNode(field.Value))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, element := range value {
			if node.Content = append(node.Content, yamlNode(element)); node.Content[len(node.Content)-1].Kind != yaml.ScalarNode {
				node.Style = 0
			}
		}
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

func list(words []string) []any {
	values := make([]any, len(words))
	for i, word := range words {
		values[i] = word
	}
	return values
}
