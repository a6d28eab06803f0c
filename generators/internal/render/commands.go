package render

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// commandSuffix parts a command that becomes a rule from a rule of its name.
const commandSuffix = "-command"

// flatName joins a name's namespaces with hyphens.
func flatName(name string) string { return strings.ReplaceAll(name, "/", "-") }

func (r *renderer) commands() {
	sites := func(borrow bool) *placer {
		return r.newPlacer(r.targetSites(
			func(p *platforms.Platform) *platforms.Target { return &p.Command },
			func(p *platforms.Platform) []string { return p.Command.AlsoReads },
			borrow))
	}
	placers := ownCopies{borrowing: sites(true), own: sites(false)}
	skills := map[string][]*spec.Skill{}
	for _, skill := range r.project.Skills {
		skills[skill.Name] = append(skills[skill.Name], skill)
	}
	rules := map[string]bool{}
	for _, rule := range r.project.Rules {
		rules[flatName(rule.Name)] = true
	}
	for _, command := range r.project.Commands {
		placing := placers.forItem(&command.Item).place(r.audience(&command.Item))
		r.remark(&command.Item, placing)
		names, _ := command.Field("arguments").([]any)
		parsed := parsePrompt(command.Body.Text, names)
		for i, s := range placing.sites {
			d := r.newDraft(&command.Item, s, placing.served[i], command.Name)
			if s.target.As == spec.KindRule && rules[flatName(d.name)] {
				d.name += commandSuffix
			}
			if command.Body.PerPlatform() {
				parsed = parsePrompt(d.body, names)
			}
			r.command(d, parsed, skills[d.name])
		}
	}
}

func (r *renderer) command(d *draft, prompt commandText, namesakes []*spec.Skill) {
	p, target := d.site.owner, d.site.target
	if prompt == nil {
		r.problems.Add(schemas.Errorf(schemas.FileStart(d.item.Source), "this has more placeholders than the limit of %d", maxPlaceholders))
		return
	}
	if i := slices.IndexFunc(namesakes, func(skill *spec.Skill) bool { return skill.Targets(p.Name) }); i >= 0 {
		if target.As == spec.KindSkill {
			r.problems.Add(schemas.Errorf(schemas.FileStart(d.item.Source),
				"the command %q collides with the skill in %s, on platforms where commands become skills", d.item.Name, namesakes[i].Source).
				WithHint("rename one of them"))
			return
		}
		if target.HiddenBySkill {
			d.note(loss.Lost, "the skill %s takes its place", d.name)
		}
	}
	if target.As != "" {
		d.note(loss.Changed, "it becomes the %s %s", target.As, flatName(d.name))
	}
	model, _ := d.item.Field("model").(string)
	d.model, d.carried = d.nativeModel(model), []string{"model"}
	if !p.Arguments.Verbatim {
		d.body = prompt.spell(d)
	}
	d.write()
}
