// Package permission translates one permission rule into a client's words and
// back, and decides whether the client or our hook enforces it.
package permission

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Spelling is a rule in a client's own words.
type Spelling struct {
	Form  platforms.Form
	Texts []string // none if the client cannot say it
	// Broader is true if the texts match more than the rule. That is only ever
	// so for an ask, where the cost is a needless question.
	Broader bool
}

// Spell translates a rule into the client's words. One whose path lists choices
// in braces gets texts for each choice, since clients do not expand braces.
func Spell(p *platforms.Permissions, rule spec.Permission) Spelling {
	all := spellOne(p, rule)
	for _, choice := range rule.Expanded()[1:] {
		one := spellOne(p, choice)
		if one.Texts == nil {
			return Spelling{}
		}
		all.Form, all.Texts, all.Broader = one.Form, append(all.Texts, one.Texts...), all.Broader || one.Broader
	}
	return all
}

func spellOne(p *platforms.Permissions, rule spec.Permission) Spelling {
	if p.Effects[rule.Effect] == "" {
		return Spelling{}
	}
	if p.Verbatim {
		return Spelling{Texts: []string{rule.String()}}
	}
	form, subjects, broader := classify(p, rule)
	if broader && rule.Effect != spec.Ask {
		return Spelling{}
	}
	server, _, _ := rule.MCP()
	spelling := Spelling{Form: form, Broader: broader}
	for _, subject := range subjects {
		for _, template := range p.Forms[form] {
			spelling.Texts = append(spelling.Texts, fillForm(template, server, subject))
		}
	}
	return spelling
}

func fillForm(template, server, subject string) string {
	program, arguments, _ := strings.Cut(subject, " ")
	fill := strings.NewReplacer("{}", subject, "{server}", server, "{program}", program, "{arguments}", arguments)
	return fill.Replace(template)
}

// classify returns a rule's form, and what stands for {} in it.
func classify(p *platforms.Permissions, t spec.Permission) (form platforms.Form, subjects []string, broader bool) {
	server, tool, isMCP := t.MCP()
	switch {
	case isMCP && !isPlainName(server+tool):
	case isMCP && strings.Contains(server, "_") && p.Style != platforms.RuleLists:
		// These styles join server and tool with an underscore, so the client could not tell where the server's name ends.
	case isMCP && tool == "":
		return platforms.FormServer, []string{""}, false
	case isMCP:
		return platforms.FormTool, []string{tool}, false
	case t.Scope == "":
		return platforms.Form(t.Name), []string{""}, false
	case t.Name == "Bash":
		return classifyCommand(p, t.Command())
	case t.Name == "Read":
		subjects, broader = spellPath(p.Paths, t.Path())
		return platforms.FormRead, subjects, broader
	case t.Name == "Edit":
		subjects, broader = spellPath(p.Paths, t.Path())
		return platforms.FormEdit, subjects, broader
	case t.Name == "WebFetch" && isPlainName(t.Domain()):
		return platforms.FormDomain, []string{t.Domain()}, false
	case t.Name == "Agent" && isPlainName(t.Scope):
		return platforms.FormAgent, []string{t.Scope}, false
	case t.Name == "Skill" && isPlainName(t.Scope):
		return platforms.FormSkill, []string{t.Scope}, false
	}
	return "", nil, false
}

func isPlainName(name string) bool {
	return strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-.") == ""
}

func classifyCommand(p *platforms.Permissions, command spec.CommandPattern) (_ platforms.Form, subjects []string, broader bool) {
	words, literal := command.Words()
	subjects = []string{command.Text}
	switch {
	case strings.ContainsAny(command.Text, `?{\|&;`):
		return "", nil, false // the client would read a pattern, or more than one command
	case p.Forms[platforms.FormProgram] != nil && len(words) > 0 && strings.Contains(words[0], ":"):
		return "", nil, false // the client would split the program from its arguments at the colon
	case !literal && command.Prefix:
		return platforms.FormPattern, []string{command.Text + " *"}, false
	case !literal:
		return platforms.FormPattern, subjects, false
	case !command.Prefix && p.Forms[platforms.FormCommand] != nil:
		return platforms.FormCommand, subjects, false
	case len(words) == 1 && p.Forms[platforms.FormProgram] != nil:
		return platforms.FormProgram, subjects, !command.Prefix
	}
	return platforms.FormPrefix, subjects, !command.Prefix
}

func spellPath(style platforms.PathStyle, path spec.PathPattern) (patterns []string, broader bool) {
	glob := path.Glob
	if path.Base != spec.FromProject || strings.HasPrefix(glob, "..") || strings.ContainsAny(glob, `{\()!`) {
		return nil, false
	}
	if style == platforms.GlobPaths {
		if !strings.Contains(glob, "/") && glob != "**" {
			return []string{"**/" + glob}, true
		}
		return []string{glob}, false
	}
	// Here * matches slashes too. That is exact for a star at the end or after **/,
	// which are marked so that any other star can be reported as broader.
	const star = "\x00"
	if strings.HasSuffix(glob, "*") {
		glob = strings.TrimRight(glob, "*") + star
	}
	glob = strings.NewReplacer("**/*", star, "**/"+star, star).Replace(glob)
	glob, anyDepth := strings.CutPrefix(glob, "**/")
	if strings.ContainsAny(glob, "?[~$") || strings.Contains(glob, "**") {
		return nil, false
	}
	patterns = []string{strings.ReplaceAll(glob, star, "*")}
	if anyDepth {
		patterns = append(patterns, "*/"+patterns[0])
	}
	return patterns, strings.Contains(glob, "*")
}
