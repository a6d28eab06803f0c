package workflow

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// An Excerpt is the Phase Index, one phase or one step.
type Excerpt struct {
	ID       string   `json:"id,omitempty"`
	Title    string   `json:"title"`
	Platform string   `json:"platform,omitempty"`
	Text     string   `json:"text"`
	Warnings []string `json:"warnings,omitempty"`
}

// Lookup returns the step or phase with an id, or the index if that is "".
// It leaves out the text that is meant for other platforms than the one named,
// or than the conversation's own if that is "".
func (c *Conversation) Lookup(id, platform string) (Excerpt, error) {
	var warnings []string
	if platform != "" {
		reader := *c
		reader.audience, warnings = c.audienceNamed(platform)
		c = &reader
	}
	w, problems, err := c.readWorkflow()
	if err != nil {
		return Excerpt{}, err
	}
	for _, problem := range problems {
		warnings = append(warnings, problem.String())
	}
	excerpt := Excerpt{Title: "Phase Index", Platform: c.audience.Platform, Warnings: warnings}
	if id == "" {
		excerpt.Text = c.overview(w)
	}
	var ids []string
	consider := func(ownID, title string, passage workflowmd.Passage) {
		ids = append(ids, ownID)
		if excerpt.Text == "" && strings.EqualFold(ownID, strings.TrimSpace(id)) {
			excerpt.ID, excerpt.Title, excerpt.Text = ownID, title, c.read(passage)
		}
	}
	for _, phase := range w.Phases {
		consider(phase.ID, phase.Title, phase.Text)
		for _, step := range phase.Steps {
			consider(step.ID, step.Title, step.Text)
		}
	}
	switch {
	case excerpt.Text != "":
		return excerpt, nil
	case problems != nil:
		return excerpt, problems
	case id == "":
		return excerpt, exit.Errorf(exit.Usage, "%s has no ## Phase Index", trellisdir.Workflow)
	case excerpt.ID != "":
		return excerpt, exit.Errorf(exit.Usage, "step %s is only for other platforms", excerpt.ID)
	}
	return excerpt, exit.Errorf(exit.Usage, "%s has no step %q; it has: %s",
		trellisdir.Workflow, id, text.Shorten(strings.Join(ids, ", "), 500))
}

// audienceNamed finds a platform under any name that a platform block could
// give it. An unknown name sees everything, with a warning.
func (c *Conversation) audienceNamed(name string) (_ workflowmd.Audience, warnings []string) {
	catalog := platforms.Open(os.DirFS(c.store.Root))
	names := catalog.Names()
	if slices.Contains(names, name) {
		names = []string{name} // spares reading the others
	}
	for _, known := range names {
		platform, err := catalog.Get(known)
		if err != nil {
			continue // validate reports it
		}
		if audience, ok := c.audienceOf(platform).Called(name); ok {
			return audience, nil
		}
	}
	warning := fmt.Sprintf("unknown platform %q, so the text for all is shown", name)
	if nearest := schemas.Nearest(name, names); nearest != "" {
		warning += fmt.Sprintf("; did you mean %q?", nearest)
	}
	return workflowmd.Audience{}, []string{warning}
}
