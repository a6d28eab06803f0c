package page

import (
	"bytes"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/spec"
)

// The stock templates lay out nearly every output, and the template engine would take a tenth
// of a check. So each has a twin here, which TestTheStockTemplatesAreFollowed holds to it.

// stockLayout returns the twin of a built-in template, or nil.
func stockLayout(name string, page *Page) output.Layout {
	switch name {
	case "markdown.tmpl":
		return &markdownFile{page.Item, page.Fields, page.Body, page.Parts, page.SameFormat, page.ByLine, page.Notice}
	case "json.tmpl":
		return jsonFile(page.Fields)
	case "toml.tmpl":
		return &tomlFile{page.Fields, page.Notice}
	}
	return nil
}

type jsonFile spec.Fields

func (f jsonFile) Fields() spec.Fields { return spec.Fields(f) }

func (f jsonFile) LayOut(out *bytes.Buffer) error {
	err := encode.WriteJSON(out, f.Fields())
	out.WriteString("\n")
	return err
}

type tomlFile struct {
	fields spec.Fields
	notice string
}

func (f *tomlFile) Fields() spec.Fields { return f.fields }

func (f *tomlFile) LayOut(out *bytes.Buffer) error {
	out.WriteString("# " + f.notice + "\n")
	encode.WriteTOML(out, f.Fields())
	return nil
}

// A markdownFile is the little that its template needs of a Page.
type markdownFile struct {
	item               *spec.Item
	fields             spec.Fields
	body               string
	parts              []string // in place of body, where the page has them
	sameFormat, byLine bool
	notice             string
}

func (m *markdownFile) LayOut(out *bytes.Buffer) error {
	page := Page{Item: m.item, Fields: m.fields, Body: m.body, Parts: m.parts, SameFormat: m.sameFormat, ByLine: m.byLine}
	if len(m.fields) > 0 {
		out.WriteString("---\n")
		out.Write(page.appendHeader(out.AvailableBuffer()))
		out.WriteString("# ")
		out.WriteString(m.notice)
		out.WriteString("\n---\n")
		out.WriteString(page.Gap())
	}
	out.WriteString(m.body)
	for _, part := range m.parts {
		out.WriteString(part)
	}
	return nil
}
