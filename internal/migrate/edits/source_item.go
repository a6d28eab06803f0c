package edits

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A sourceItem is the source file of an agent, skill, command or rule. Several clients'
// copies of it may have been edited.
type sourceItem struct {
	file          string
	saved, edited *document.Document
}

func (c *carrier) sourceOf(model *spec.Item) (*sourceItem, error) {
	if err := editable(model.Source); err != nil || c.items[model.Source] != nil {
		return c.items[model.Source], err
	}
	content, err := c.ReadSource(model.Source)
	if err != nil {
		return nil, err
	}
	saved, err := document.Parse(model.Kind, model.Source, content)
	if err != nil {
		return nil, err
	}
	c.items[model.Source] = &sourceItem{model.Source, saved, saved.Clone()}
	return c.items[model.Source], nil
}

// setText gives the item the text that one edit makes of the saved one.
func (s *sourceItem) setText(body string) error {
	saved := tidy(s.saved.Body)
	merged, err := mergeTexts(s.file, saved, tidy(s.edited.Body), tidy(body))
	if err != nil || merged == saved {
		return err
	}
	if s.edited.Body = merged; saved != "" { // the white space around the text stays as it was typed
		above, below, _ := strings.Cut(s.saved.Body, strings.TrimSuffix(saved, "\n"))
		s.edited.Body = above + strings.TrimSuffix(merged, "\n") + below
	}
	return nil
}

// checkUntouched fails if another client's edit has given a key a different value already.
func (s *sourceItem) checkUntouched(key string, value any) error {
	if now := s.edited.Get(key); reflect.DeepEqual(now, s.saved.Get(key)) || reflect.DeepEqual(now, value) {
		return nil
	}
	return fmt.Errorf("%s has another change of %s; make the edit there", s.file, key)
}

// render returns, by path, the files that the project would get if this version of one item were all that it had.
// With amongOthers the rest of the project is there too, which is slower, so that references to it are respelled.
func (c *carrier) render(file string, version *document.Document, amongOthers bool) (map[string]string, error) {
	alone, problems := spec.Load(fstest.MapFS{file: {Data: []byte(version.String())}})
	if problems.HasErrors() {
		return nil, problems
	}
	alone.Config, alone.Settings = c.Project.Source.Config, c.Project.Source.Settings
	if amongOthers {
		alone = withVersion(c.Project.Source, alone)
	}
	output, problems := generators.Render(alone, c.Project.Platforms, c.Tree)
	if problems.HasErrors() {
		return nil, problems
	}
	files := map[string]string{}
	for _, f := range output.Files {
		if amongOthers && f.Source != file {
			continue
		}
		content, err := f.Bytes()
		if err != nil {
			return nil, err
		}
		files[f.Path] = string(content)
	}
	return files, nil
}

// withVersion returns a project in which the one item of version has that text.
func withVersion(project, version *spec.Project) *spec.Project {
	changed := *project
	for _, item := range version.Items() {
		changed.Agents = withBody(changed.Agents, item, func(a *spec.Agent) *spec.Item { return &a.Item })
		changed.Skills = withBody(changed.Skills, item, func(s *spec.Skill) *spec.Item { return &s.Item })
		changed.Commands = withBody(changed.Commands, item, func(c *spec.Command) *spec.Item { return &c.Item })
		changed.Rules = withBody(changed.Rules, item, func(r *spec.Rule) *spec.Item { return &r.Item })
	}
	return &changed
}

func withBody[T any](list []*T, version *spec.Item, itemOf func(*T) *spec.Item) []*T {
	i := slices.IndexFunc(list, func(t *T) bool { return itemOf(t).Source == version.Source })
	if i < 0 {
		return list
	}
	list = slices.Clone(list)
	list[i] = new(*list[i])
	itemOf(list[i]).Body = version.Body
	return list
}
