package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Context is what one client's model is sent from the project's files, the largest first.
type Context struct {
	Platform string `json:"platform"`
	// Bytes and Tokens are the sums of Start.
	Bytes    int    `json:"bytes"`
	Tokens   int    `json:"tokens"`
	Start    []Load `json:"start"`
	OnDemand []Load `json:"onDemand"`
}

// A Load is one text that a model is sent.
type Load struct {
	What   string `json:"what"`
	Path   string `json:"path,omitempty"`
	Bytes  int    `json:"bytes"`
	Tokens int    `json:"tokens"`
}

// bytesPerToken is rough, and about right for English.
const bytesPerToken = 4

func newLoad(what, path string, bytes int) Load {
	return Load{what, path, bytes, (bytes + bytesPerToken - 1) / bytesPerToken}
}

// A meter measures contexts as they are once a plan has been applied.
type meter struct {
	project *generators.Project
	reader  *view.Reader
}

// newMeter returns a meter. It writes nothing.
func newMeter(project *generators.Project, plan *generators.Plan) (*meter, error) {
	tree, err := fsx.OpenTree(project.Root)
	if err != nil {
		return nil, err
	}
	changes := map[string]*fsx.Planned{}
	for _, change := range plan.Changes {
		if changes[change.Path] = nil; change.Action != generators.Remove {
			changes[change.Path] = &fsx.Planned{Content: change.After}
		}
	}
	// A client may read the folders of one that is not enabled. A fault in that one does no harm.
	all, _ := project.Catalog.Select(append([]string{spec.AllPlatforms}, project.Source.Config.Platforms...))
	return &meter{project, view.NewReader(tree, all).After(changes)}, nil
}

// of returns the context of one of the project's platforms.
func (m *meter) of(p *platforms.Platform) Context {
	c, loaded := Context{Platform: p.Name, Start: []Load{}, OnDemand: []Load{}}, m.reader.Of(p)
	counted := map[string]bool{}
	for _, file := range loaded.Instructions {
		c.Start, counted[file.Real] = append(c.Start, m.instructions(p, file)...), true
	}
	for _, item := range loaded.Items {
		what := string(item.Kind) + " " + item.Name
		switch counted[item.Real] = true; {
		case item.IsAlwaysOn():
			c.Start = append(c.Start, newLoad(what, item.Path, len(item.Page.Body)))
			continue
		case isListed(p, item):
			c.Start = append(c.Start, newLoad("description of "+what, item.Path, len(item.Name)+len(listed(p, item))))
		}
		c.OnDemand = append(c.OnDemand, newLoad(what, item.Path, len(item.Source().Body)))
	}
	c.OnDemand = append(c.OnDemand, m.inFolders(&c, loaded, counted)...)
	c.OnDemand = append(c.OnDemand, m.pointedRules(p, counted)...)
	c.Start = append(c.Start, fromHooks(m.project, p)...)
	for _, loads := range [][]Load{c.Start, c.OnDemand} {
		slices.SortStableFunc(loads, func(a, b Load) int { return cmp.Compare(b.Bytes, a.Bytes) })
	}
	for _, load := range c.Start {
		c.Bytes += load.Bytes
	}
	c.Tokens = newLoad("", "", c.Bytes).Tokens
	return c
}

// inFolders lists what the client loads once it works in a sub-folder. What it loads wherever it works goes to c.Start.
func (m *meter) inFolders(c *Context, root *view.View, counted map[string]bool) (loads []Load) {
	for _, folder := range m.project.Source.Folders {
		loaded := m.reader.In(folder, root)
		for _, file := range loaded.Instructions {
			if root.Platform.Folders.Loads == platforms.LoadsAlways {
				c.Start = append(c.Start, m.instructions(root.Platform, file)...)
			} else {
				loads = append(loads, m.instructions(root.Platform, file)...)
			}
		}
		for _, item := range loaded.Items {
			if counted[item.Real] = true; root.Item(item.Kind, item.Name) == nil || item.Kind != spec.KindSkill {
				loads = append(loads, newLoad(string(item.Kind)+" "+item.Name, item.Path, len(item.Page.Body)))
			}
		}
	}
	return loads
}

// instructions splits a file into the items in it and the rest, as far as the client reads it.
func (m *meter) instructions(p *platforms.Platform, file view.Text) (loads []Load) {
	left := len(file.Content)
	if limit := p.Instructions.MaxBytes; limit > 0 {
		left = min(left, limit)
	}
	what := "instructions"
	if file.Imported {
		what = "import"
	}
	for _, block := range m.project.Output.Blocks {
		for _, part := range block.Parts {
			if block.Path == file.Real && part.Item != nil && part.Item.Kind == spec.KindRule {
				size := min(left, len(part.Text))
				loads, left = append(loads, newLoad("rule "+part.Item.Name, file.Path, size)), left-size
			}
		}
		if block.Path == file.Real {
			what = "instructions"
		}
	}
	return append(loads, newLoad(what, file.Path, left))
}

// isListed reports whether the model is told of an item before anyone uses it.
func isListed(p *platforms.Platform, item *view.Item) bool {
	const manualKey = "disable-model-invocation"
	if item.Page.Get(manualKey) == true && slices.Contains(p.Skill.Honours, manualKey) {
		return false
	}
	switch item.Kind {
	case spec.KindRule:
		activation, _ := item.Scope()
		return activation == spec.OnRequest && item.Page.Text("description") != ""
	case spec.KindCommand:
		return p.Command.Listed
	case spec.KindAgent:
		return !p.Agent.Unlisted
	default:
		return true
	}
}

// listed is an item's description, as far as the client sends it.
func listed(p *platforms.Platform, item *view.Item) string {
	if p.Skill.NamesOnly && item.Kind == spec.KindSkill {
		return ""
	}
	description := item.Page.Text("description")
	if limit := p.Skill.MaxListed; limit > 0 && (item.Kind == spec.KindSkill || item.Kind == spec.KindCommand) {
		return text.Shorten(description, limit)
	}
	return description
}

// pointedRules are those that the client does not load itself, and that its instructions name.
func (m *meter) pointedRules(p *platforms.Platform, counted map[string]bool) (loads []Load) {
	sent := map[string]bool{}
	for _, scoped := range m.project.Output.Scoped {
		sent[scoped.File] = sent[scoped.File] || slices.Contains(scoped.Platforms, p.Name)
	}
	for _, file := range m.project.Output.Files {
		if file.Item != nil && isRule(file.Item) && !counted[file.Path] && slices.Contains(file.Platforms, p.Name) &&
			!strings.HasPrefix(file.Path, p.Rule.Folder()+"/") {
			what := "rule " + file.Item.Name
			if sent[file.Path] {
				what += ", sent by our hook"
			}
			content, _ := file.Bytes() // planning has reported a fault
			loads = append(loads, newLoad(what, file.Path, len(content)))
		}
	}
	return loads
}

// isRule takes in a folder's instructions, which are a rule for its paths to a client that loads nothing there.
func isRule(item *spec.Item) bool {
	return item.Kind == spec.KindRule || item.Kind == spec.KindInstructions && item.Folder != ""
}

// Platform returns the context of the enabled platform with a name.
func Platform(project *generators.Project, name string) (Context, error) {
	var enabled []string
	for _, p := range project.Platforms {
		enabled = append(enabled, p.Name)
	}
	i := slices.Index(enabled, strings.ToLower(name))
	if i < 0 {
		return Context{}, exit.UnknownName("enabled platform", name, enabled)
	}
	plan, err := project.Plan()
	if err != nil {
		return Context{}, err
	}
	meter, err := newMeter(project, plan)
	if err != nil {
		return Context{}, err
	}
	return meter.of(project.Platforms[i]), nil
}
