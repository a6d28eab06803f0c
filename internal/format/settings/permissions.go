package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A nativeRule is one text of a rule, in a client's words.
type nativeRule struct {
	effect spec.Effect
	text   string
}

func (r *renderer) permissions(p *platforms.Platform) {
	rules := r.spellRules(p)
	if rules == nil {
		return
	}
	data, source := &p.Permissions, r.project.Settings.Permissions[0].At.File
	file := choose(data.Files, r.exists)
	var entries []merge.Entry
	switch data.Style {
	case platforms.RuleMap:
		entries = mapEntries(data, rules)
	case platforms.RuleLines, platforms.RuleTables:
		r.Files = append(r.Files, File{p.Name, file, source, ruleFile(data, rules, source, r.project.Config.Personal)})
	default:
		entries = listEntries(data, rules)
	}
	for i := range entries {
		entries[i].Source = source
	}
	r.add(p, data.SettingsFile, file, entries...)
	for _, need := range data.Needs {
		r.add(p, platforms.SettingsFile{Format: need.Format}, need.File,
			merge.Entry{Path: need.Path, Value: need.Value, Element: true, Default: need.Default, Source: source})
	}
}

// spellRules returns the texts to write, weakest first, and reports the rest.
func (r *renderer) spellRules(p *platforms.Platform) []nativeRule {
	var rules []nativeRule
	// Two rules can have one text. Rules come weakest first, so the later one wins.
	effects := map[string]spec.Effect{}
	for _, rule := range permission.RulesFor(r.project, p) {
		if off, ok := p.Permissions.Switches[rule.String()]; ok && rule.Effect == spec.Deny {
			r.add(p, platforms.SettingsFile{Format: off.Format}, off.File,
				merge.Entry{Path: off.Path, Value: off.Value, Source: rule.At.File})
			continue
		}
		spelling := permission.Spell(&p.Permissions, rule)
		if len(p.Permissions.Files) == 0 || rule.Effect == spec.Allow && r.reachesOtherServer(p, rule) {
			spelling = permission.Spelling{}
		}
		r.reportRule(p, rule, spelling)
		for _, text := range spelling.Texts {
			if effects[text] != rule.Effect {
				rules, effects[text] = append(rules, nativeRule{rule.Effect, text}), rule.Effect
			}
		}
	}
	return slices.DeleteFunc(rules, func(rule nativeRule) bool { return effects[rule.text] != rule.effect })
}

// reachesOtherServer reports whether a client that joins names with an underscore
// would take a rule for the server "a" to cover the server "a_b".
func (r *renderer) reachesOtherServer(p *platforms.Platform, rule spec.Permission) bool {
	name, _, isMCP := rule.MCP()
	return isMCP && p.Permissions.Style != platforms.RuleLists &&
		slices.ContainsFunc(r.project.Settings.Servers, func(s *spec.Server) bool { return strings.HasPrefix(s.Name, name+"_") })
}

func (r *renderer) reportRule(p *platforms.Platform, rule spec.Permission, spelling permission.Spelling) {
	lose := func(class loss.Class, format string, args ...any) {
		fix := ""
		if class == loss.Lost && rule.Effect == spec.Allow {
			fix = "approve it in the client when asked"
		} else if class == loss.Lost {
			fix = "make such calls yourself"
		} else if class == loss.Widened && hookAdvice(p) == "" {
			fix = "do not rely on it in this client"
		}
		r.Losses = append(r.Losses, loss.Loss{
			Class: class, Kind: "permission", Name: string(rule.Effect) + " " + rule.String(), Source: rule.At.File,
			Platform: p.Name, Detail: fmt.Sprintf(format, args...), Cause: format, Fix: fix,
		})
	}
	byHook := permission.HookEnforces(p, rule)
	server, tool, isMCP := rule.MCP()
	inServerEntry := isMCP && tool == "" && p.MCP.Allowed != nil && r.allowsServer(server) &&
		slices.ContainsFunc(r.project.Settings.Servers, func(s *spec.Server) bool {
			return s.Name == server && s.Targets(p.Name)
		})
	switch {
	case spelling.Broader && spelling.Texts != nil:
		lose(loss.Changed, "%s asks about %s, which matches more", p.Title, strings.Join(spelling.Texts, ", "))
	case spelling.Texts != nil && rule.Effect != spec.Allow && permission.HookMissesServer(p, rule):
		lose(loss.Widened, "%s's hooks name no server, so this holds only where it reads %s", p.Title, p.Permissions.Files[0])
	case spelling.Texts != nil && rule.Effect == spec.Deny && !permission.ClientEnforces(&p.Permissions, rule) && !byHook:
		lose(loss.Widened, "%s may miss other spellings of this, and its hooks cannot catch them%s", p.Title, hookAdvice(p))
	case spelling.Texts != nil, permission.Lacks(p, rule), rule.Effect == spec.Allow && inServerEntry:
	case rule.Effect == spec.Allow && slices.Contains(workflowmd.ReadOnlyAllows("trellis-gen"), rule.String()):
		// init wrote these for the clients that can take them, so a new project must still pass --strict.
		lose(loss.Changed, "%s takes no such rule, so its own settings decide whether it asks", p.Title)
	case rule.Effect == spec.Allow && len(p.Permissions.Files) == 0:
		lose(loss.Lost, "%s takes no permission rules from a project", p.Title)
	case rule.Effect == spec.Allow && rule.Name == "Bash" && p.Permissions.NoAllow != "":
		lose(loss.Lost, "in %s, %s", p.Title, p.Permissions.NoAllow)
	case rule.Effect == spec.Allow:
		lose(loss.Lost, "%s has no rule that allows this and no more", p.Title)
	case !byHook && p.Hooks.Absent && p.HookGap() != nil:
		gap := p.HookGap()
		lose(loss.Widened, "%s has no such rule, and %s; %s", p.Title, gap.Problem, gap.Fix)
	case !byHook:
		lose(loss.Widened, "%s has no such rule, and its hooks cannot tell these calls%s", p.Title, hookAdvice(p))
	case rule.Effect == spec.Ask && !p.Hooks.CanAsk():
		lose(loss.Lost, "neither %s nor its hooks can ask about this, so the hook refuses the call", p.Title)
	default:
		lose(loss.Changed, "%s has no such rule, so the hook enforces it", p.Title)
	}
}

// hookAdvice ends a message with what keeps the platform's hooks from working, if anything does.
func hookAdvice(p *platforms.Platform) string {
	if gap := p.HookGap(); gap != nil {
		return ": " + gap.Problem + "; " + gap.Fix
	}
	return ""
}

func listEntries(data *platforms.Permissions, rules []nativeRule) []merge.Entry {
	var entries []merge.Entry
	for _, effect := range spec.Effects() {
		path, before := under(data.At, data.Effects[effect]), len(entries)
		for _, rule := range rules {
			if rule.effect == effect {
				entries = append(entries, merge.Entry{Path: path, Value: rule.text, Element: true})
			}
		}
		if len(entries) == before && slices.Contains(data.Lists, effect) {
			entries = append(entries, merge.Entry{Path: path, Value: []string{}, Companion: true})
		}
	}
	return entries
}

func mapEntries(data *platforms.Permissions, rules []nativeRule) []merge.Entry {
	words := []string{data.Effects[spec.Allow], data.Effects[spec.Ask], data.Effects[spec.Deny]}
	strength := func(value string) int { return slices.Index(words, value) }
	entries := make([]merge.Entry, len(rules))
	for i, rule := range rules {
		keys := strings.SplitN(rule.text, ":", 2)
		entries[i] = merge.Entry{
			Path: under(data.At, keys...), Value: data.Effects[rule.effect], Shorthand: true,
			// An allow never replaces the team's own entry, which may ask or deny.
			Default:  rule.effect == spec.Allow,
			Order:    lastMatchOrder(keys[len(keys)-1], rule.effect == spec.Allow, strength(data.Effects[rule.effect]), strength),
			Strength: strength,
		}
	}
	return entries
}

// lastMatchOrder keeps a rule after the weaker ones that it overlaps and before
// the stronger ones, be they ours or the team's. A catch-all is the team's
// default, to which our rules are exceptions.
func lastMatchOrder(pattern string, isAllow bool, own int, strength func(value string) int) func(key, value string) int {
	return func(key, value string) int {
		switch {
		case key == merge.CatchAll:
			return 1
		case value == "":
			return 0 // another tool's table
		case !isAllow && !mayOverlap(pattern, key):
			return 0
		}
		return cmp.Compare(own, strength(value))
	}
}

// mayOverlap judges two patterns by their text before the first wildcard.
func mayOverlap(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if a[i] == '*' || b[i] == '*' || a[i] == '?' || b[i] == '?' {
			return true
		}
		if a[i] != b[i] {
			return false
		}
	}
	return true
}
