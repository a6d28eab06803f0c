// Package schemas holds a JSON Schema for each kind of source file, and reads
// YAML and JSON through them into typed values, with diagnostics that name a
// file, line and column.
//
// A schema also says how to read a file as people type it. Keys and enum
// values match in any letter case, a scalar where text is wanted keeps its
// spelling, and a lone value where a list is wanted is a list of one, or of
// several if the schema has "x-comma-list".
package schemas

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

//go:embed *.json
var files embed.FS

// A Kind names a schema, and the source files that it describes.
type Kind string

// Kinds lists every schema.
func Kinds() []Kind {
	names, _ := fs.Glob(files, "*.json") // the pattern is valid
	var kinds []Kind
	for _, name := range names {
		kinds = append(kinds, Kind(strings.TrimSuffix(name, ".json")))
	}
	return kinds
}

// Text returns the JSON Schema of a kind.
func Text(kind Kind) ([]byte, error) {
	text, err := files.ReadFile(string(kind) + ".json")
	if err != nil {
		return nil, fmt.Errorf("no schema is called %q", kind)
	}
	return text, nil
}

// A schema is built on first use, in two steps: compiling takes over a
// millisecond, which a hook cannot spare.
type schema struct {
	shape     func() *shape
	compiled  func() *jsonschema.Schema
	assembled func() *jsonschema.Schema
}

var built sync.Map // Kind to *schema

func schemaOf(kind Kind) *schema {
	if s, ok := built.Load(kind); ok {
		return s.(*schema)
	}
	text := sync.OnceValue(func() []byte {
		text, err := Text(kind)
		mustDo(err)
		return text
	})
	root := sync.OnceValue(func() *shape { return parseShape(text()) })
	s, _ := built.LoadOrStore(kind, &schema{
		shape:     root,
		assembled: sync.OnceValue(func() *jsonschema.Schema { return root().assemble(root()) }),
		compiled:  sync.OnceValue(func() *jsonschema.Schema { return compile(kind, text()) }),
	})
	return s.(*schema)
}

func compile(kind Kind, text []byte) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft7
	compiler.LoadURL = func(string) (io.ReadCloser, error) { return nil, errors.New("schemas are self-contained") }
	url := "trellis-gen:///" + string(kind)
	mustDo(compiler.AddResource(url, bytes.NewReader(text)))
	return compiler.MustCompile(url)
}

// mustDo stops on a fault in an embedded schema, which a test would have met.
func mustDo(err error) {
	if err != nil {
		panic("schemas: " + err.Error())
	}
}
