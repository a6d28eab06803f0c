package migrate

import (
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Convert returns the source of one of a client's agents, commands or rules,
// wherever its file lies. Fields that only that client knows become overrides.
func Convert(p *platforms.Platform, kind spec.Kind, file string, content []byte) ([]byte, error) {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	page, err := document.ParseNative(kind, p.TargetOf(kind), file, content)
	if err != nil {
		return nil, err
	}
	if err := CheckSecrets(page, nil); err != nil {
		return nil, err
	}
	d := (&view.Item{Kind: kind, Platform: p, Target: p.TargetOf(kind), Page: page}).Source()
	if kind == spec.KindAgent && d.Text("description") == "" {
		d.Set("description", (&spec.Item{Name: stem, Body: spec.Body{Text: d.Body}}).Summary())
	}
	project, problems := spec.Load(fstest.MapFS{sourceFile(kind, stem): {Data: []byte(d.String())}})
	problems = slices.DeleteFunc(problems, func(d schemas.Diagnostic) bool { return d.Severity != schemas.Error })
	if len(problems) > 0 {
		return nil, problems
	}
	project.Config.Dispatch[p.Name] = spec.Native
	output, _ := generators.Render(project, []*platforms.Platform{p}, nil) // what fails here fails generate, which says why
	i := slices.IndexFunc(output.Files, func(f *generators.File) bool {
		_, fits := p.TargetOf(kind).NameIn(f.Path)
		return fits && f.Item != nil
	})
	if i < 0 {
		return []byte(d.String()), nil
	}
	data, _ := output.Files[i].Bytes()
	if rendered, err := document.ParseNative(kind, p.TargetOf(kind), output.Files[i].Path, data); err == nil {
		body := p.TargetOf(kind).FieldFrom("body")
		for _, field := range differences(page, rendered) {
			if field.Value != nil && (body == nil || field.Key != body.Key || kind == spec.KindCommand) {
				d.Override(p.Name, field.Key, field.Value)
			}
		}
	}
	return []byte(d.String()), nil
}
