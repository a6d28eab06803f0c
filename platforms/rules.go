package platforms

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A Form is a kind of permission rule: a tool's name for the whole tool, or one
// of the constants.
type Form string

// The forms of rules that are not about a whole tool.
const (
	FormPrefix  Form = "prefix"  // Bash(git push:*)
	FormProgram Form = "program" // Bash(git:*), where it differs from FormPrefix
	FormCommand Form = "command" // Bash(make test)
	FormPattern Form = "pattern" // Bash(git * main)
	FormRead    Form = "reading" // Read(./.env)
	FormEdit    Form = "editing" // Edit(/db/**)
	FormDomain  Form = "domain"  // WebFetch(domain:example.com)
	FormAgent   Form = "named_agent"
	FormSkill   Form = "named_skill"
	FormServer  Form = "server" // mcp__wiki
	FormTool    Form = "tool"   // mcp__wiki__search
)

// A Spelling is a rule in a client's own words.
type Spelling struct {
	Form  Form
	Texts []string // none if the client cannot say it
	// Broader is true if the texts match more than the rule. That is only ever
	// so for an ask, where the cost is a needless question.
	Broader bool
}

// Spell translates a rule. One whose path lists choices in braces gets texts for
// each choice, since clients do not expand braces.
func (p *Permissions) Spell(rule spec.Permission) Spelling {
	all := p.spellOne(rule)
	for _, choice := range rule.Expanded()[1:] {
		one := p.spellOne(choice)
		if one.Texts == nil {
			return Spelling{}
		}
		all.Form, all.Texts, all.Broader = one.Form, append(all.Texts, one.Texts...), all.Broader || one.Broader
	}
	return all
}

func (p *Permissions) spellOne(rule spec.Permission) Spelling {
	if p.Effects[rule.Effect] == "" {
		return Spelling{}
	}
	if p.Canonical {
		return Spelling{Texts: []string{rule.String()}}
	}
	form, subjects, broader := p.classify(rule)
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
	return strings.NewReplacer("{}", subject, "{server}", server, "{program}", program, "{arguments}", arguments).Replace(template)
}

// classify returns a rule's form, and what stands for {} in it.
func (p *Permissions) classify(t spec.Permission) (form Form, subjects []string, broader bool) {
	server, tool, isMCP := t.MCP()
	switch {
	case isMCP && !isPlainName(server+tool):
	case isMCP && strings.Contains(server, "_") && p.Style != RuleLists:
		// These styles join server and tool with an underscore, and so cannot part them.
	case isMCP && tool == "":
		return FormServer, []string{""}, false
	case isMCP:
		return FormTool, []string{tool}, false
	case t.Scope == "":
		return Form(t.Name), []string{""}, false
	case t.Name == "Bash":
		return p.classifyCommand(t.Command())
	case t.Name == "Read":
		subjects, broader = p.Paths.spell(t.Path())
		return FormRead, subjects, broader
	case t.Name == "Edit":
		subjects, broader = p.Paths.spell(t.Path())
		return FormEdit, subjects, broader
	case t.Name == "WebFetch" && isPlainName(t.Domain()):
		return FormDomain, []string{t.Domain()}, false
	case t.Name == "Agent" && isPlainName(t.Scope):
		return FormAgent, []string{t.Scope}, false
	case t.Name == "Skill" && isPlainName(t.Scope):
		return FormSkill, []string{t.Scope}, false
	}
	return "", nil, false
}

func isPlainName(name string) bool {
	return strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-.") == ""
}

func (p *Permissions) classifyCommand(command spec.CommandPattern) (form Form, subjects []string, broader bool) {
	words, literal := command.Words()
	subjects = []string{command.Text}
	switch {
	case strings.ContainsAny(command.Text, `?{\|&;`):
		return "", nil, false // a pattern of the client's, or more than one command
	case p.Forms[FormProgram] != nil && len(words) > 0 && strings.Contains(words[0], ":"):
		return "", nil, false // the client would part program and arguments there
	case !literal && command.Prefix:
		return FormPattern, []string{command.Text + " *"}, false
	case !literal:
		return FormPattern, subjects, false
	case !command.Prefix && p.Forms[FormCommand] != nil:
		return FormCommand, subjects, false
	case len(words) == 1 && p.Forms[FormProgram] != nil:
		return FormProgram, subjects, !command.Prefix
	}
	return FormPrefix, subjects, !command.Prefix
}

func (style PathStyle) spell(path spec.PathPattern) (patterns []string, broader bool) {
	glob := path.Glob
	if path.Base != spec.FromProject || strings.HasPrefix(glob, "..") || strings.ContainsAny(glob, `{\()!`) {
		return nil, false
	}
	if style == GlobPaths {
		if !strings.Contains(glob, "/") && glob != "**" {
			return []string{"**/" + glob}, true
		}
		return []string{glob}, false
	}
	// A star at the end takes in folders either way; so does one after **/.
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

// Lacks reports whether a rule is about a tool that the client does not have.
func (p *Platform) Lacks(rule spec.Permission) bool {
	_, _, isMCP := rule.MCP()
	_, offered := p.Tools[rule.Name]
	// A client without a tool for skills still has them: it reads their files.
	offered = offered || rule.Name == "Skill" && len(p.Skill.Folders) > 0
	return !isMCP && !offered && !p.Permissions.Canonical && p.Hooks.Tools[rule.Name] == nil
}

// HookEnforces reports whether our hook must enforce a deny or an ask, because
// the client cannot say it or does not hold to it everywhere.
func (p *Platform) HookEnforces(rule spec.Permission) bool {
	if rule.Effect == spec.Allow || p.Permissions.Canonical || !p.hookCanJudge(rule) {
		return false
	}
	spelling := p.Permissions.Spell(rule)
	return spelling.Texts == nil || rule.Effect == spec.Deny && !slices.Contains(p.Permissions.Enforces, spelling.Form)
}

// HookBacks reports whether a rule is an ask that the client has, but about a
// command or a path, which can be spelled so that the client misses it.
func (p *Platform) HookBacks(rule spec.Permission) bool {
	return rule.Effect == spec.Ask && rule.Scope != "" && slices.Contains([]string{"Bash", "Read", "Edit"}, rule.Name) &&
		!p.Permissions.Canonical && p.hookCanJudge(rule) && !p.HookEnforces(rule)
}

func (p *Platform) hookCanJudge(rule spec.Permission) bool {
	_, _, isMCP := rule.MCP()
	matchable := rule.Scope == "" || slices.Contains([]string{"Bash", "Read", "Edit", "WebFetch", "Agent", "Skill"}, rule.Name)
	return p.Hooks.CanDeny() && matchable && (isMCP || p.Hooks.Tools[rule.Name] != nil) && !p.HookMissesServer(rule)
}

// HookMissesServer reports whether a rule is about one whole MCP server, while
// the client tells hooks only a tool's name.
func (p *Platform) HookMissesServer(rule spec.Permission) bool {
	server, tool, isMCP := rule.MCP()
	return isMCP && server != "*" && tool == "" &&
		slices.ContainsFunc(p.Hooks.MCPNames, func(form string) bool { return !strings.Contains(form, "{server}") })
}
