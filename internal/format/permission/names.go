package permission

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// RulesFor lists a project's rules for one client. A rule that names an agent, a skill or a
// command is followed by one with the client's own name for that item, if it has another.
func RulesFor(project *spec.Project, p *platforms.Platform) []spec.Permission {
	rules := make([]spec.Permission, 0, len(project.Settings.Permissions))
	for _, rule := range project.Settings.Permissions {
		rules = append(rules, rule)
		if name := clientName(project, p, rule.Tool); name != rule.Scope {
			rule.Scope = name
			rules = append(rules, rule)
		}
	}
	return rules
}

func clientName(project *spec.Project, p *platforms.Platform, tool spec.Tool) string {
	isAgent := func(agent *spec.Agent) bool { return strings.EqualFold(agent.Name, tool.Scope) }
	isSkill := func(skill *spec.Skill) bool { return skill.Name == tool.Scope }
	isCommand := func(command *spec.Command) bool { return command.Name == strings.ReplaceAll(tool.Scope, ":", "/") }
	switch tool.Name {
	case "Agent":
		if i := slices.IndexFunc(project.Agents, isAgent); i >= 0 {
			return p.AgentName(project.Agents[i].Name)
		}
	case "Skill":
		if p.Command.As == spec.KindSkill && slices.ContainsFunc(project.Commands, isCommand) ||
			(p.Skill.PlainNames || !spec.IsPortable(tool.Scope)) && slices.ContainsFunc(project.Skills, isSkill) {
			return spec.Slug(spec.KindSkill, tool.Scope)
		}
	}
	return tool.Scope
}
