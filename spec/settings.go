package spec

import (
	"slices"
	"strconv"

	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// Settings are mcp.yaml and permissions.yaml, with what packs add to them.
type Settings struct {
	Servers     []*Server    // sorted by name
	Permissions []Permission // from the weakest effect to the strongest, then as written
	// Sandbox is where permissions.yaml has `sandbox: true`, or nil.
	Sandbox *schemas.Position
}

// PackRules gives the file of each deny and ask that comes from a pack, by the rule's text.
func (s Settings) PackRules() map[string]string {
	files := map[string]string{}
	for _, rule := range s.Permissions {
		if rule.Effect != Allow && packpin.Holds(rule.At.File) {
			files[rule.String()] = rule.At.File
		}
	}
	return files
}

// settings loads the project's servers, hooks and permissions, and adds those of its packs.
func (l *loader) settings() {
	own := l.ownSource()
	l.project.Settings.Servers, _ = l.servers(own)
	l.project.Hooks, _ = l.hooks(own)
	rules, sandbox, doc := l.permissions(own)
	if l.project.Settings.Permissions = rules; sandbox {
		l.project.Settings.Sandbox = new(doc.At("sandbox"))
	}
	for _, pack := range l.pins {
		l.addPolicy(pack)
	}
	l.project.Settings.Permissions = l.effective(l.project.Settings.Permissions)
}

// permissions returns the valid rules of a permissions.yaml, and whether it asks for the sandbox.
func (l *loader) permissions(source trellisdir.Source) (rules []Permission, sandbox bool, _ *schemas.Document) {
	var lists map[string]any
	doc := l.document(source, "permissions", &lists)
	for _, effect := range Effects() {
		list, _ := lists[string(effect)].([]any)
		for i, entry := range list {
			text, isText := entry.(string)
			if !isText {
				continue // the schema has reported it
			}
			if rule, ok := l.permission(effect, text, doc.At(string(effect), strconv.Itoa(i))); ok {
				rules = append(rules, rule)
			}
		}
	}
	return rules, lists["sandbox"] == true, doc
}

// effective orders rules from the weakest effect to the strongest, whichever file has them,
// and drops those that repeat another or that a stronger one cancels.
func (l *loader) effective(written []Permission) (rules []Permission) {
	strongest := map[Tool]Permission{}
	for _, effect := range Effects() {
		for _, rule := range written {
			if rule.Effect == effect && strongest[rule.Identity()].Effect != effect {
				rules, strongest[rule.Identity()] = append(rules, rule), rule
			}
		}
	}
	return slices.DeleteFunc(rules, func(rule Permission) bool {
		// A rule that a stronger one cancels is dropped, or it could win in a client
		// where the last matching rule decides.
		for _, other := range []Permission{strongest[rule.Identity()], strongest[Tool{Name: rule.Name}]} {
			if other.Effect.Outranks(rule.Effect) {
				where := "on line " + strconv.Itoa(other.At.Line)
				if other.At.File != rule.At.File {
					where += " of " + other.At.File
				}
				l.problems.Add(schemas.Warnf(rule.At, "this rule has no effect: %s is under %s %s", other.Tool, other.Effect, where))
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
