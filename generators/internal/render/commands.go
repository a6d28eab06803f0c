package render

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// commandSuffix is added to a command that becomes a rule, if a rule has its name.
const commandSuffix = "-command"

// flatName joins a name's namespaces with hyphens.
func flatName(name string) string { return strings.ReplaceAll(name, "/", "-") }

func (r *renderer) commandChooser(borrow bool) *place.Chooser {
	return r.NewChooser(r.targetLocations(
		func(p *platforms.Platform) *platforms.Target { return &p.Command },
		func(p *platforms.Platform) []string { return p.Command.AlsoReads },
		borrow))
}

func (r *renderer) commands() {
	skills := map[string][]*spec.Skill{}
	for _, skill := range r.Project.Skills {
		skills[skill.Name] = append(skills[skill.Name], skill)
	}
	for _, command := range r.Project.Commands {
		choice, kept := r.place(&command.Item)
		r.reportChoice(&command.Item, choice)
		names, _ := command.Field("arguments").([]any)
		body, parsed := command.Body.Text, parsePrompt(command.Body.Text, names)
		for i, s := range choice.Locations {
			d := r.newDraft(&command.Item, s, choice.Served[i], kept.pathAt(i))
			if d.body != body {
				body, parsed = d.body, parsePrompt(d.body, names)
			}
			r.command(d, parsed, skills[d.name])
		}
	}
}

func (r *renderer) command(d *draft, prompt commandText, namesakes []*spec.Skill) {
	p, target := d.at.Owner, d.at.Target
	if prompt == nil {
		r.Problems.Add(schemas.Errorf(schemas.FileStart(d.item.Source),
			"this has more placeholders than the limit of %d", maxPlaceholders))
		return
	}
	if i := slices.IndexFunc(namesakes, func(skill *spec.Skill) bool { return skill.Targets(p.Name) }); i >= 0 {
		if target.As == spec.KindSkill {
			r.Problems.Add(schemas.Errorf(schemas.FileStart(d.item.Source),
				"the command %q collides with the skill in %s, on platforms where commands become skills", d.item.Name, namesakes[i].Source).
				WithHint("rename one of them"))
			return
		}
		if target.HiddenBySkill {
			d.advise(loss.Lost, "rename one of them", "the skill %s takes its place", d.name)
		}
	}
	if target.As != "" {
		d.note(loss.Changed, "it becomes the %s %s", target.As, flatName(d.name))
	}
	d.checkName()
	model, _ := d.item.Field("model").(string)
	d.model, d.carried = d.nativeModel(model), []string{"model"}
	// An older place, for a client whose commands are now skills, reads nothing into the text.
	if !p.Arguments.Verbatim && (d.kept == "" || p.Command.As == "") {
		d.body, d.parts = "", prompt.spellInParts(d)
	}
	d.write()
}
