package permission

import (
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Readings is the reverse of Spell. It lists the rules whose spelling has the text, those
// with the fewest texts first. Servers are the names of the MCP servers in use.
func Readings(p *platforms.Permissions, effect spec.Effect, text string, servers []string) (rules []spec.Permission) {
	var candidates []string
	accepted := []string{text}
	if p.Verbatim {
		candidates = []string{text}
	}
	for _, form := range slices.Sorted(maps.Keys(p.Forms)) { // whole tools sort first
		for _, template := range p.Forms[form] {
			for _, server := range serversFor(template, text, servers) {
				if subject, ok := subjectOf(strings.ReplaceAll(template, "{server}", server), text); ok {
					candidates = append(candidates, rulesFor(p, form, server, subject)...)
					// The client may or may not tie a bare name to the root. A deny takes the wider reading.
					isPath := form == platforms.FormRead || form == platforms.FormEdit
					if effect != spec.Allow && p.Paths == platforms.GlobPaths && isPath && !strings.Contains(subject, "/") {
						accepted = append(accepted, fillForm(template, "", "**/"+subject))
					}
				}
			}
		}
	}
	for _, candidate := range candidates {
		rule, err := spec.ParsePermission(effect, candidate)
		spelling := Spell(p, rule)
		spelled := slices.ContainsFunc(spelling.Texts, func(text string) bool {
			return p.Verbatim || slices.Contains(accepted, text)
		})
		if err == nil && spelled && !spelling.Broader {
			rules = append(rules, rule)
		}
	}
	slices.SortStableFunc(rules, func(a, b spec.Permission) int { return len(Spell(p, a).Texts) - len(Spell(p, b).Texts) })
	return rules
}

// serversFor lists what {server} may stand for in text. A template that starts
// with it would match any tool's name, so there only known servers count.
func serversFor(template, text string, known []string) []string {
	before, after, ok := strings.Cut(template, "{server}")
	if !ok {
		return []string{""}
	}
	if before == "" {
		return known
	}
	name := strings.TrimPrefix(text, before)
	if separator, _, _ := strings.Cut(after, "{"); separator != "" {
		name, _, _ = strings.Cut(name, separator)
	}
	return []string{name}
}

func subjectOf(template, text string) (subject string, ok bool) {
	if before, rest, split := strings.Cut(template, "{program}"); split {
		separator, after, _ := strings.Cut(rest, "{arguments}")
		subject, ok = subjectOf(before+"{}"+after, text)
		return strings.Replace(subject, separator, " ", 1), ok
	}
	before, after, hasSubject := strings.Cut(template, "{}")
	if !hasSubject {
		return "", text == template
	}
	subject, starts := strings.CutPrefix(text, before)
	subject, ends := strings.CutSuffix(subject, after)
	return subject, starts && ends
}

// rulesFor lists the rules for which classify may give this form and subject.
func rulesFor(p *platforms.Permissions, form platforms.Form, server, subject string) []string {
	switch form {
	case platforms.FormPrefix, platforms.FormProgram:
		return []string{"Bash(" + subject + ":*)"}
	case platforms.FormCommand, platforms.FormPattern:
		return []string{"Bash(" + subject + ")"}
	case platforms.FormRead, platforms.FormEdit:
		tool := map[platforms.Form]string{platforms.FormRead: "Read", platforms.FormEdit: "Edit"}[form]
		glob := readPath(p.Paths, subject)
		if strings.HasPrefix(glob, "**/") {
			return []string{tool + "(" + glob + ")"}
		}
		return []string{tool + "(./" + glob + ")", tool + "(/" + glob + ")", tool + "(**/" + glob + ")"}
	case platforms.FormDomain:
		return []string{"WebFetch(domain:" + subject + ")"}
	case platforms.FormAgent:
		return []string{"Agent(" + subject + ")"}
	case platforms.FormSkill:
		return []string{"Skill(" + subject + ")"}
	case platforms.FormServer:
		return []string{"mcp__" + server}
	case platforms.FormTool:
		return []string{"mcp__" + server + "__" + subject}
	}
	return []string{string(form)}
}

// readPath is the reverse of spellPath.
func readPath(style platforms.PathStyle, pattern string) string {
	if style != platforms.WildcardPaths {
		return pattern
	}
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		if segment == "*" {
			segments[i] = "**"
		} else if strings.HasPrefix(segment, "*") {
			segments[i] = "**/" + segment
		}
	}
	return strings.Join(segments, "/")
}
