// Package page lays an item out as a file, with a platform's template.
package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"sync"
	"text/template"

	"github.com/BurntSushi/toml"
	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/source/usertemplate"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Page is what a platform's template sees: one item, with every decision made.
type Page struct {
	Platform    string
	Kind        spec.Kind
	Name        string
	Description string
	// Fields is the native header, by the platform's field map and overrides.
	Fields spec.Fields
	Body   string
	// Parts stand for an empty Body until a template runs, so that the copies of a text share its bytes.
	Parts []string
	Model string
	// Limited is true if Tools, in the client's names, is all that an agent may use.
	Limited bool
	Tools   []string
	Paths   []string // a rule's globs, from the project root
	Notice  string

	// Item is what the page shows. SameFormat says that the client reads the
	// source's own format, so the header can stay as it was typed.
	Item       *spec.Item
	SameFormat bool
	// ByLine says that the client takes the rest of a key's line for its value.
	ByLine bool
}

// Templates finds and parses the templates of one render.
type Templates struct {
	*build.State
	known map[templateKey]*Template
}

// NewTemplates returns templates that report their faults to state.
func NewTemplates(state *build.State) *Templates {
	return &Templates{State: state, known: map[templateKey]*Template{}}
}

type templateKey struct {
	platform *platforms.Platform
	name     string
}

// A Template lays out a platform's files.
type Template struct {
	parsed func() *template.Template // nil for one of the project's
	text   string
	// projectFile is empty for a built-in template, which the goldens cover.
	projectFile string
	// stock is the name of a built-in template that all platforms share, or "".
	stock string
}

// Get returns a platform's template, or nil after reporting why not.
func (ts *Templates) Get(p *platforms.Platform, name string) *Template {
	key := templateKey{p, name}
	t, known := ts.known[key]
	if !known {
		var problems schemas.Diagnostics
		t, problems = ts.parseTemplate(p, name)
		ts.Problems.Add(problems...)
		ts.known[key] = t
	}
	return t
}

func (ts *Templates) parseTemplate(p *platforms.Platform, name string) (*Template, schemas.Diagnostics) {
	data, projectFile, err := p.Template(name)
	if err != nil {
		return nil, schemas.Diagnostics{schemas.Errorf(schemas.FileStart(platforms.ProjectDir+"/"+p.Name+"/platform.toml"), "%v", err)}
	}
	text, problems := schemas.DecodeText(projectFile, data)
	if problems != nil {
		return nil, problems
	}
	for _, other := range ts.known {
		if other != nil && other.text == text && other.projectFile == projectFile {
			return other, nil
		}
	}
	t := &Template{text: text, projectFile: projectFile}
	if projectFile != "" {
		return t, nil // parsed for each run, under the limits of users' templates
	}
	if stock, _, _ := platforms.Plain().Template(name); text == string(stock) {
		t.stock = name
	}
	t.parsed = sync.OnceValue(func() *template.Template {
		return template.Must(template.New(name).Option("missingkey=error").Funcs(encoders()).Parse(text))
	})
	return t, nil
}

func encoders() template.FuncMap {
	return template.FuncMap{"yaml": encode.YAML, "toml": encode.TOML, "json": encode.JSON, "bare": encode.Bare}
}

// LayOut gives file its content. A built-in template runs only when the bytes are needed.
func (ts *Templates) LayOut(file *output.File, t *Template, format platforms.Format, page Page) {
	if file.Layout = stockLayout(t.stock, &page); file.Layout != nil {
		return
	}
	whole := new(page)
	whole.Body, whole.Parts = page.Body+strings.Join(page.Parts, ""), nil
	if t.projectFile == "" {
		file.Layout = templated{t, whole}
		return
	}
	text, problems := usertemplate.Run(t.projectFile, t.text, encoders(), whole)
	ts.Problems.Add(problems...)
	if problems != nil {
		return
	}
	file.Content = []byte(text)
	if !parsesAs(format, text) && len(ts.Problems) < 100 {
		ts.Problems.Add(schemas.Errorf(schemas.FileStart(t.projectFile),
			"this template gives %s that does not parse, in %s", format, file.Path).
			WithHint("put every value through yaml, toml or json"))
	}
}

// templated is the layout of a built-in template.
type templated struct {
	template *Template
	data     any
}

func (t templated) LayOut(out *bytes.Buffer) error { return t.template.parsed().Execute(out, t.data) }

// parsesAs checks the output of a project's template. A Markdown header gets
// the lenient reading, since some clients' headers are not YAML.
func parsesAs(format platforms.Format, text string) bool {
	switch format {
	case platforms.JSON:
		return json.Valid([]byte(text))
	case platforms.TOML:
		return toml.Unmarshal([]byte(text), new(map[string]any)) == nil
	}
	md, problems := frontmatter.Split("", text)
	if problems == nil {
		_, problems = frontmatter.Parse("rule", "", md)
	}
	return problems == nil
}

// Run lays out a platform's templates, one after the other, for any data, such as a plugin's.
// Built-in templates run only when the bytes are needed, so data must not change afterwards.
func (ts *Templates) Run(p *platforms.Platform, data any, names ...string) output.Layout {
	var all sequence
	for _, name := range names {
		switch t := ts.Get(p, name); {
		case t == nil:
		case t.projectFile == "":
			all = append(all, templated{t, data})
		default:
			text, problems := usertemplate.Run(t.projectFile, t.text, encoders(), data)
			ts.Problems.Add(problems...)
			all = append(all, output.Text(text))
		}
	}
	return all
}

type sequence []output.Layout

func (s sequence) LayOut(out *bytes.Buffer) (err error) {
	for _, part := range s {
		err = cmp.Or(err, part.LayOut(out))
	}
	return err
}
