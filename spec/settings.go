package spec

import (
	"slices"
	"strconv"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// Settings are mcp.yaml and permissions.yaml.
type Settings struct {
	Servers     []*Server    // sorted by name
	Permissions []Permission // from the weakest effect to the strongest, then as written
	// Sandbox is where permissions.yaml has `sandbox: true`, or nil.
	Sandbox *schemas.Position
}

func (l *loader) settings() {
	l.servers()
	l.permissions()
	l.confinePacks()
}

func (l *loader) permissions() {
	var lists map[string]any
	doc := l.document("permissions", &lists)
	if doc == nil {
		return
	}
	if lists["sandbox"] == true {
		l.project.Settings.Sandbox = new(doc.At("sandbox"))
	}
	var rules []Permission
	strongest := map[Tool]Permission{}
	for _, effect := range Effects() {
		list, _ := lists[string(effect)].([]any)
		for i, entry := range list {
			text, isText := entry.(string)
			if !isText {
				continue // the schema has reported it
			}
			rule, ok := l.permission(effect, text, doc.At(string(effect), strconv.Itoa(i)))
			if ok && strongest[rule.Identity()].Effect != effect {
				rules, strongest[rule.Identity()] = append(rules, rule), rule
			}
		}
	}
	l.project.Settings.Permissions = slices.DeleteFunc(rules, func(rule Permission) bool {
		// A rule that a stronger one cancels is dropped, or it could win in a client
		// where the last matching rule decides.
		for _, other := range []Permission{strongest[rule.Identity()], strongest[Tool{Name: rule.Name}]} {
			if other.Effect.Outranks(rule.Effect) {
				const message = "this rule has no effect: %s is under %s on line %d"
				l.problems.Add(schemas.Warnf(rule.At, message, other.Tool, other.Effect, other.At.Line))
				return true
			}
		}
		return false
	})
}

// Identity returns the entry in a form that can be compared: "Bash(git push *)"
// and "Bash(git push:*)" give the same.
func (t Tool) Identity() Tool {
	if command := t.Command(); t.Name == "Bash" && command.Prefix {
		t.Scope = command.Text + ":*"
	}
	return t
}

func (l *loader) permission(effect Effect, text string, at schemas.Position) (Permission, bool) {
	rule, err := ParsePermission(effect, text)
	rule.At = at
	switch {
	case err != nil:
		l.problems.Add(schemas.Errorf(at, "%v", err))
	case rule.Known():
		return rule, true
	case rule.Name == "Shell" || rule.Name == "Exec":
		l.problems.Add(schemas.Errorf(at, "unknown tool %q", rule.Name).WithHint(`did you mean "Bash"?`))
	case schemas.Nearest(rule.Name, KnownTools()) != "" || rule.Name[0] < 'A' || rule.Name[0] > 'Z':
		l.problems.Add(schemas.Errorf(at, "unknown tool %q", rule.Name).Suggesting(rule.Name, append(CoreTools(), "mcp__SERVER")))
	default:
		// Claude Code gains tools faster than any list of them.
		l.problems.Add(schemas.Warnf(at, "unknown tool %q: only Claude Code gets this rule", rule.Name))
		return rule, true
	}
	return rule, false
}
