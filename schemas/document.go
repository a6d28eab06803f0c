package schemas

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"gopkg.in/yaml.v3"
)

// Limits on one YAML or JSON document, or one Markdown header.
const (
	MaxDocumentBytes = 1 << 20
	MaxDepth         = 64
	// MaxExpandedBytes bounds the values after aliases are expanded.
	MaxExpandedBytes = 16 << 20
	nodeCost         = 32
)

// A Document is a source file in its schema's spelling, with positions.
type Document struct {
	File string
	Root *yaml.Node // free of aliases; an empty file is an empty map
}

// Load reads a YAML or JSON file, validates it, and stores what it can in
// into (which may be nil) by its yaml tags. The document is never nil.
func Load(kind Kind, file string, data []byte, into any) (*Document, Diagnostics) {
	root, problems := parseFile(file, data)
	if problems != nil {
		return &Document{File: file, Root: emptyMap()}, problems
	}
	return Check(kind, file, root, into)
}

// Decode is Load without validation, for paths that cannot spare the time.
// It ignores unknown keys.
func Decode(kind Kind, file string, data []byte, into any) (*Document, Diagnostics) {
	return decode(kind, file, data, into, false)
}

// DecodeStrict is Decode that reports unknown keys.
func DecodeStrict(kind Kind, file string, data []byte, into any) (*Document, Diagnostics) {
	return decode(kind, file, data, into, true)
}

func decode(kind Kind, file string, data []byte, into any, strict bool) (*Document, Diagnostics) {
	root, problems := parseFile(file, data)
	if problems != nil {
		return &Document{File: file, Root: emptyMap()}, problems
	}
	doc, n := newDocument(kind, file, root)
	if strict {
		n.problems.Add(n.unknown...)
	}
	return doc, append(n.problems, doc.store(into)...)
}

// Check is Load for a tree that is already parsed.
func Check(kind Kind, file string, root *yaml.Node, into any) (*Document, Diagnostics) {
	doc, n := newDocument(kind, file, root)
	if n.refused {
		return doc, n.problems
	}
	invalid := doc.validate(kind)
	if unstored := doc.store(into); invalid == nil {
		invalid = unstored // otherwise it repeats the schema's findings
	}
	return doc, slices.Concat(n.problems, n.unknown, invalid)
}

func newDocument(kind Kind, file string, root *yaml.Node) (*Document, *normalizer) {
	n := &normalizer{file: file, root: schemaOf(kind).shape(), budget: MaxExpandedBytes}
	doc := &Document{File: file, Root: n.normalize(root, n.root, 0)}
	if n.refused || doc.Root.Tag == "!!null" {
		doc.Root = emptyMap()
	}
	return doc, n
}

func emptyMap() *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: 1, Column: 1}
}

// DecodeText returns a source file's text, or says where it is not text.
func DecodeText(file string, data []byte) (string, Diagnostics) {
	source, err := text.Decode(data)
	if bad, ok := errors.AsType[*text.EncodingError](err); ok {
		return "", Diagnostics{Errorf(Position{file, bad.Line, bad.Col}, "this is not UTF-8 text").WithHint("save the file as UTF-8")}
	}
	return source, nil
}

func parseFile(file string, data []byte) (*yaml.Node, Diagnostics) {
	source, problems := DecodeText(file, data)
	if problems != nil {
		return nil, problems
	}
	return Parse(file, source)
}

// Parse reads YAML text into a tree, without a schema.
func Parse(file, source string) (*yaml.Node, Diagnostics) {
	if len(source) > MaxDocumentBytes {
		return nil, Diagnostics{Errorf(FileStart(file), "the YAML is larger than the limit of %d MiB", MaxDocumentBytes>>20)}
	}
	if flat := parseFlat(source); flat != nil {
		return flat, nil
	}
	root := emptyMap()
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for found := false; ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, Diagnostics{yamlError(file, err.Error()).
				WithHint("indent with spaces, and put text that holds : # * or { in quotes")}
		case doc.Content[0].ShortTag() == "!!null":
		case found:
			return nil, Diagnostics{Errorf(Position{file, doc.Line, 1}, "a second YAML document starts here").
				WithHint("remove the --- line")}
		default:
			root, found = doc.Content[0], true
		}
	}
}

func yamlError(file, message string) Diagnostic {
	at := FileStart(file)
	message = strings.TrimPrefix(message, "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &at.Line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return Errorf(at, "invalid YAML: %s", message)
}

func (d *Document) store(into any) (problems Diagnostics) {
	if into == nil {
		return nil
	}
	err := d.Root.Decode(into)
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		for _, message := range mismatch.Errors {
			problems.Add(yamlError(d.File, message))
		}
	} else if err != nil {
		problems.Add(yamlError(d.File, err.Error()))
	}
	return problems
}

// Find returns the value at a path of keys and list indexes, or nil.
func (d *Document) Find(path ...string) *yaml.Node {
	if _, value, found := d.walk(path); found {
		return value
	}
	return nil
}

// At locates the value at a path, or as much of the path as exists.
func (d *Document) At(path ...string) Position {
	_, value, _ := d.walk(path)
	return Position{d.File, value.Line, value.Column}
}

// KeyAt locates the last key of a path.
func (d *Document) KeyAt(path ...string) Position {
	key, _, _ := d.walk(path)
	return Position{d.File, key.Line, key.Column}
}

func (d *Document) walk(path []string) (key, value *yaml.Node, found bool) {
	key, value = d.Root, d.Root
	for _, step := range path {
		nextKey, next := child(value, step)
		if next == nil {
			return key, value, false
		}
		key, value = nextKey, next
	}
	return key, value, true
}

func child(parent *yaml.Node, step string) (key, value *yaml.Node) {
	if parent.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent.Content) {
			return parent.Content[i], parent.Content[i]
		}
		return nil, nil
	}
	for i := 0; i+1 < len(parent.Content); i += 2 {
		if parent.Content[i].Value == step {
			return parent.Content[i], parent.Content[i+1]
		}
	}
	return nil, nil
}

// Value converts part of a document to JSON's types. A number is a
// json.Number, so that 1.10 keeps its spelling.
func Value(node *yaml.Node) any {
	switch node.Tag {
	case "!!map":
		object := make(map[string]any, len(node.Content)/2)
		for pair := range slices.Chunk(node.Content, 2) {
			object[pair[0].Value] = Value(pair[1])
		}
		return object
	case "!!seq":
		list := make([]any, len(node.Content))
		for i, element := range node.Content {
			list[i] = Value(element)
		}
		return list
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true")
	case "!!int", "!!float":
		// The validator expands exponents, so a huge one must stay text.
		_, err := strconv.ParseFloat(node.Value, 64)
		if err == nil && json.Valid([]byte(node.Value)) && !strings.ContainsAny(node.Value, "eE") {
			return json.Number(node.Value)
		}
	}
	return node.Value
}

// A Decoder is Load, Decode or DecodeStrict.
type Decoder func(kind Kind, file string, data []byte, into any) (*Document, Diagnostics)
