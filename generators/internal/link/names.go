package link

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Names are the agents, skills and servers that exist. A command counts as a skill.
type Names struct{ Agents, Skills, Servers []string }

// builtinAgents are those that the source's format knows without a file.
const builtinAgents = "general-purpose explore plan bash statusline-setup"

const server = "MCP server"

type nameChecker struct {
	Names
	known    map[[2]string]bool
	warnings schemas.Diagnostics
}

// DeadNames warns of each agent, skill and server that a header, a matcher or a permission rule
// names and that does not exist. Elsewhere lists those that clients have from outside the source; it
// is called only if the source leaves a name unexplained.
func DeadNames(project *spec.Project, elsewhere func() Names) schemas.Diagnostics {
	own := Names{Servers: project.ServerNames()}
	for _, item := range project.Items() {
		switch item.Kind {
		case spec.KindAgent:
			own.Agents = append(own.Agents, item.Name)
		case spec.KindSkill, spec.KindCommand:
			own.Skills = append(own.Skills, item.Name)
		}
	}
	if checkNames(project, own) == nil {
		return nil
	}
	more := elsewhere()
	return checkNames(project, Names{
		append(own.Agents, more.Agents...), append(own.Skills, more.Skills...), append(own.Servers, more.Servers...),
	})
}

func checkNames(project *spec.Project, names Names) schemas.Diagnostics {
	c := &nameChecker{Names: names, known: map[[2]string]bool{}}
	for what, list := range map[string][]string{
		"agent": slices.Concat(names.Agents, strings.Fields(builtinAgents)), "skill": names.Skills, server: names.Servers,
	} {
		for _, name := range list {
			c.known[[2]string{what, spec.Slug(spec.KindSkill, name)}] = true
		}
	}
	for _, agent := range project.Agents {
		c.checkAgent(agent)
	}
	for _, item := range project.Items() {
		if name, _ := item.Field("agent").(string); item.Field("context") == "fork" {
			c.check(item.Header.At("agent"), "agent", name, c.Agents)
		}
		for _, entry := range wordsOf(item.Field("allowed-tools")) {
			c.checkTool(item.Header.At("allowed-tools"), spec.ParseTool(entry))
		}
	}
	for _, rule := range project.Settings.Permissions {
		c.checkTool(rule.At, rule.Tool)
	}
	for _, hook := range project.Hooks {
		for name := range strings.SplitSeq(string(hook.Matcher), "|") {
			if hook.Event == spec.SubagentStart {
				c.check(hook.At, "agent", name, c.Agents)
			} else if hook.Event.AboutTool() {
				c.checkTool(hook.At, spec.Tool{Name: name})
			}
		}
	}
	return c.warnings.Sorted()
}

func (c *nameChecker) checkAgent(agent *spec.Agent) {
	// An agent may define servers of its own, and another client may come with some.
	hasOtherServers := agent.Field("mcpServers") != nil || !strings.HasPrefix(baseOf(&agent.Item), homeFolder+"/")
	for key, tools := range map[string][]spec.Tool{"tools": agent.Tools.Allow, "disallowedTools": agent.Tools.Deny} {
		for _, tool := range tools {
			if _, _, isMCP := tool.MCP(); !isMCP || !hasOtherServers {
				c.checkTool(agent.Header.At(key), tool)
			}
		}
	}
	for _, name := range wordsOf(agent.Field("skills")) {
		c.check(agent.Header.At("skills"), "skill", name, c.Skills)
	}
	for _, name := range wordsOf(agent.Field("mcpServers")) {
		c.check(agent.Header.At("mcpServers"), server, name, c.Servers)
	}
}

// wordsOf reads a list of names, or one text with commas.
func wordsOf(value any) (words []string) {
	if line, isText := value.(string); isText {
		return text.SplitList(line)
	}
	list, _ := value.([]any)
	for _, element := range list {
		if word, isText := element.(string); isText {
			words = append(words, word)
		}
	}
	return words
}

func (c *nameChecker) checkTool(at schemas.Position, tool spec.Tool) {
	// A plugin's servers and the editor's are defined outside any project.
	if name, _, isMCP := tool.MCP(); isMCP && name != "ide" && !strings.HasPrefix(name, "plugin_") {
		c.check(at, server, name, c.Servers)
	}
	for _, name := range text.SplitList(tool.Scope) {
		switch tool.Name {
		case "Agent":
			c.check(at, "agent", name, c.Agents)
		case "Skill":
			c.check(at, "skill", name, c.Skills)
		}
	}
}

// check passes over patterns, and over a plugin's names, which hold a colon.
func (c *nameChecker) check(at schemas.Position, what, name string, choices []string) {
	name = strings.TrimSpace(name)
	if name == "" || strings.ContainsAny(name, `:*.+?^$()[]\`) || c.known[[2]string{what, spec.Slug(spec.KindSkill, name)}] {
		return
	}
	warning := schemas.Warnf(at, "the project has no %s named %q", what, name)
	if nearest := schemas.Nearest(name, choices); nearest != "" {
		c.warnings.Add(warning.WithHint("did you mean %q?", nearest))
	} else if what != server { // people commonly set up servers for themselves, where we cannot see them
		c.warnings.Add(warning.WithHint("add it, or remove the name"))
	}
}
