// Package explain builds the report of the explain command: where each part of
// the source goes on each platform, and what is changed or lost on the way.
package explain

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Report covers a whole project, or the part that About chose.
type Report struct {
	// Path and Sources are set when an output was asked about.
	Path     string                          `json:"path,omitempty"`
	Sources  []string                        `json:"sources,omitempty"`
	Items    []*generators.Account           `json:"items"`
	AlwaysOn map[string]*generators.AlwaysOn `json:"alwaysOn,omitempty"`
}

// Project reports on everything in a project.
func Project(project *generators.Project) Report {
	return Report{Items: append([]*generators.Account{}, project.Accounts()...), AlwaysOn: project.Output.AlwaysOn}
}

// About narrows the report to an output, an item, a source file, a folder or a platform.
func (r Report) About(project *generators.Project, subject string) (Report, error) {
	path, name := workdir.FromRoot(project.Root, subject), strings.ReplaceAll(strings.ToLower(subject), ":", "/")
	narrowed := Report{Items: []*generators.Account{}, Sources: project.Output.SourcesOf(path)}
	if narrowed.Sources != nil {
		narrowed.Path = path
	}
	inFolder := map[string]bool{}
	for _, item := range project.Source.Items() {
		if item.Folder == path {
			inFolder[item.Source] = true
		}
	}
	var names []string
	for _, account := range r.Items {
		names = append(names, account.Name)
		if account.Name == name || account.Name == subject || account.Source == path || inFolder[account.Source] {
			narrowed.Items = append(narrowed.Items, account)
			continue
		}
		part := *account
		part.Platforms = slices.DeleteFunc(slices.Clone(part.Platforms), func(d generators.Delivery) bool {
			return d.Platform != name && !slices.Contains(d.Paths, path)
		})
		if len(part.Platforms) > 0 {
			narrowed.Items = append(narrowed.Items, &part)
		}
	}
	if budget := r.AlwaysOn[name]; budget != nil {
		narrowed.AlwaysOn = map[string]*generators.AlwaysOn{name: budget}
	} else if len(narrowed.Items) == 0 && narrowed.Path == "" {
		for _, file := range spec.ItemFiles(workdir.Files(project.Root)) { // completion offers these names
			if file.Name != name {
				continue
			}
			if i := slices.IndexFunc(r.Items, func(a *generators.Account) bool { return a.Source == file.Source }); i >= 0 {
				return r.About(project, r.Items[i].Name)
			}
		}
		return narrowed, exit.UnknownName("item or generated file", subject, names)
	}
	return narrowed, nil
}
