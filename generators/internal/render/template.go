package render

import (
	"bytes"
	"encoding/json"
	"text/template"

	"github.com/BurntSushi/toml"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/source/usertemplate"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Page is the dot of a platform's template: one item, with every decision made.
type Page struct {
	Platform    string
	Kind        spec.Kind
	Name        string
	Description string
	// Fields is the native header, by the platform's field map and overrides.
	Fields spec.Fields
	Body   string
	Model  string
	// Limited is true if Tools, in the client's names, is all that an agent may use.
	Limited bool
	Tools   []string
	Paths   []string // a rule's globs, from the project root
	Notice  string
}

type templateKey struct {
	platform *platforms.Platform
	name     string
}

// A layoutTemplate lays out a platform's files.
type layoutTemplate struct {
	parsed *template.Template
	text   string
	// projectFile is empty for a built-in template, which the goldens cover.
	projectFile string
}

// template returns a platform's template, or nil after reporting why not.
func (r *renderer) template(p *platforms.Platform, name string) *layoutTemplate {
	key := templateKey{p, name}
	t, known := r.templates[key]
	if !known {
		var problems schemas.Diagnostics
		t, problems = r.parseTemplate(p, name)
		r.problems.Add(problems...)
		r.templates[key] = t
	}
	return t
}

func (r *renderer) parseTemplate(p *platforms.Platform, name string) (*layoutTemplate, schemas.Diagnostics) {
	data, projectFile, err := p.Template(name)
	if err != nil {
		return nil, schemas.Diagnostics{schemas.Errorf(schemas.FileStart(platforms.ProjectDir+"/"+p.Name+"/platform.toml"), "%v", err)}
	}
	text, problems := schemas.DecodeText(projectFile, data)
	if problems != nil {
		return nil, problems
	}
	for _, other := range r.templates {
		if other != nil && other.text == text && other.projectFile == projectFile {
			return other, nil
		}
	}
	t := &layoutTemplate{text: text, projectFile: projectFile}
	if projectFile != "" {
		return t, nil // parsed for each run, under the limits of users' templates
	}
	t.parsed = template.Must(template.New(name).Option("missingkey=error").Funcs(encoders()).Parse(text))
	return t, nil
}

func encoders() template.FuncMap {
	return template.FuncMap{"yaml": encodeYAML, "toml": encodeTOML, "json": encodeJSON, "bare": encodeBare}
}

// layOut makes a template give file its content.
func (r *renderer) layOut(file *output.File, t *layoutTemplate, format platforms.Format, page *Page) {
	if t.projectFile == "" {
		file.LayOut = func(out *bytes.Buffer) error { return t.parsed.Execute(out, page) }
		return
	}
	text, problems := usertemplate.Run(t.projectFile, t.text, encoders(), page)
	r.problems.Add(problems...)
	if problems != nil {
		return
	}
	file.Content = []byte(text)
	if !parsesAs(format, text) && len(r.problems) < 100 {
		r.problems.Add(schemas.Errorf(schemas.FileStart(t.projectFile), "this template gives %s that does not parse, in %s", format, file.Path).
			WithHint("put every value through yaml, toml or json"))
	}
}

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
