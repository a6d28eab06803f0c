package page

import (
	"bytes"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/spec"
)

// stockMarkdown names the built-in template of nine outputs in ten.
const stockMarkdown = "markdown.tmpl"

// A markdownFile is what stockMarkdown needs of a Page. A large project holds many thousands,
// and the template engine would take a tenth of its check.
type markdownFile struct {
	item               *spec.Item
	fields             spec.Fields
	body               string
	parts              []string // in place of body, where the page has them
	sameFormat, byLine bool
}

// layOut gives what the template would. TestTheStockTemplateIsFollowed holds the two together.
func (m *markdownFile) layOut(out *bytes.Buffer) error {
	page := Page{Item: m.item, Fields: m.fields, Body: m.body, Parts: m.parts, SameFormat: m.sameFormat, ByLine: m.byLine}
	if len(m.fields) > 0 {
		out.WriteString("---\n")
		out.Write(page.appendHeader(out.AvailableBuffer()))
		out.WriteString("# " + prompt.Notice + "\n---\n")
		out.WriteString(page.Gap())
	}
	out.WriteString(m.body)
	for _, part := range m.parts {
		out.WriteString(part)
	}
	return nil
}
