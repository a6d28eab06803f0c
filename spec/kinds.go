package spec

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/schemas"
)

func (r *itemReader) agent() *Agent {
	agent := &Agent{
		Model:    strings.TrimSpace(r.takeText("model")),
		Context:  r.takeText("context"),
		Provider: strings.ToLower(r.takeText("provider")),
		Timeout:  r.timeout(),
	}
	if strings.EqualFold(agent.Model, "inherit") {
		agent.Model = ""
	}
	agent.Labels, _ = r.takeList("labels")
	agent.Tools.Allow, agent.Tools.Listed = r.tools("tools")
	agent.Tools.Deny, _ = r.tools("disallowedTools")
	if slices.Contains(agent.Tools.Allow, Tool{Name: "*"}) {
		agent.Tools.Allow, agent.Tools.Listed = nil, false
	}
	agent.Item = r.item
	return agent
}

// timeout reads milliseconds, or a duration such as 10m.
func (r *itemReader) timeout() time.Duration {
	value := r.take("timeout")
	if value == nil {
		return 0
	}
	typed := fmt.Sprint(value)
	if _, err := strconv.Atoi(typed); err == nil {
		typed += "ms"
	}
	timeout, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(typed, " ", "")))
	if err != nil || timeout < time.Second {
		r.problems.Add(schemas.Errorf(r.item.Header.At("timeout"), "timeout: %v is not a time of a second or more", value).
			WithHint("a bare number is milliseconds; write 90s or 10m"))
	}
	return timeout
}

func (r *itemReader) tools(key string) (tools []Tool, listed bool) {
	entries, listed := r.takeList(key)
	for i, entry := range entries {
		at := r.item.Header.At(key, strconv.Itoa(i))
		for _, word := range splitWords(entry) {
			if len(tools) > frontmatter.MaxEntries {
				r.problems.Add(frontmatter.TooManyEntries(at))
				return nil, listed
			}
			tool := ParseTool(word)
			if !tool.Known() && tool.Name != "*" {
				r.problems.Add(unknownTool(at, key, tool))
			}
			if !slices.Contains(tools, tool) {
				tools = append(tools, tool)
			}
		}
	}
	return tools, listed
}

func unknownTool(at schemas.Position, key string, tool Tool) schemas.Diagnostic {
	switch meant := schemas.Nearest(tool.Name, KnownTools()); {
	case meant == "":
		return schemas.Warnf(at, "unknown tool %q is left out for clients that do not ignore it", tool.Name)
	case key == "disallowedTools":
		return schemas.Errorf(at, "unknown tool %q, so nothing would be disallowed", tool.Name).WithHint("did you mean %q?", meant)
	default:
		return schemas.Warnf(at, "unknown tool %q grants nothing", tool.Name).WithHint("did you mean %q?", meant)
	}
}

// splitWords splits "Read Bash(git diff:*)" at the spaces outside brackets.
func splitWords(entry string) []string {
	depth := 0
	return strings.FieldsFunc(strings.ReplaceAll(entry, " (", "("), func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth <= 0 && (frontmatter.IsBlank(r) || r == ';')
	})
}

func (r *itemReader) skill() *Skill {
	if r.item.Body.PerPlatform() {
		r.problems.Add(schemas.Errorf(schemas.FileStart(r.file()), "a skill cannot read .Platform, since clients share one copy of it").
			WithHint("write one skill for each platform, with platforms: in its header"))
	}
	w := walker{source: r.source, listed: r.listed}
	skill := &Skill{Item: r.item, Assets: w.assets(path.Dir(r.path), path.Dir(r.path), r.heldBytes)}
	r.problems.Add(w.problems...)
	return skill
}

func (r *itemReader) command() *Command { return &Command{Item: r.item} }

// rule also reads Cursor's and Copilot's keys, so that their rules keep their scope.
func (r *itemReader) rule() *Rule {
	rule := &Rule{Activation: Always}
	for _, key := range []string{"paths", "globs", "applyTo"} {
		globs, _ := r.takeList(key)
		for i, glob := range globs {
			if key != "paths" && !strings.Contains(glob, "/") && glob != "**" {
				glob = "/" + glob // those clients match "*.ts" at the root only
			}
			if problem := r.checkGlob(glob); problem != "" {
				r.problems.Add(schemas.Errorf(r.item.Header.At(key, strconv.Itoa(i)), "%s: %q %s", key, globs[i], problem))
			}
			rule.Paths = append(rule.Paths, glob)
		}
	}
	always, stated := r.take("alwaysApply").(bool)
	switch {
	case always:
		rule.Paths = nil
	case len(rule.Paths) > 0:
		rule.Activation = OnPaths
	case stated:
		rule.Activation = OnRequest
	}
	rule.Item = r.item
	return rule
}

func (r *itemReader) checkGlob(glob string) string {
	switch {
	case !doublestar.ValidatePattern(glob):
		return "is not a valid glob"
	case strings.HasPrefix(glob, "!"):
		return "excludes files, which no client's rules can do"
	case strings.HasPrefix(glob, "../") && r.folder != "":
		return "is outside its folder"
	case strings.HasPrefix(glob, "../"):
		return "is outside the project"
	case match.ExpandBraces(glob) == nil:
		return fmt.Sprintf("expands to more than the limit of %d patterns", match.MaxGlobPatterns)
	}
	return ""
}
