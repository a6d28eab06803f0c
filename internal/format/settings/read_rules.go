package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A writtenRule is a native rule with its place.
type writtenRule struct {
	nativeRule
	Origin
}

func (r *reader) rules() error {
	data := &r.platform.Permissions
	for _, tool := range slices.Sorted(maps.Keys(data.Switches)) {
		off := data.Switches[tool]
		file, value, err := r.open(platforms.SettingsFile{Files: []string{off.File}, Format: off.Format, At: off.Path})
		if err != nil {
			return err
		}
		if reflect.DeepEqual(value, off.Value) {
			rule := spec.Permission{Effect: spec.Deny, Tool: spec.ParseTool(tool)}
			r.Rules = append(r.Rules, FoundRule{rule, originOf(file, merge.Entry{Path: off.Path, Value: value})})
		}
	}
	if data.Style == platforms.RuleLines || data.Style == platforms.RuleTables {
		written, err := r.ruleFiles()
		r.translateRules(written)
		return err
	}
	file, content, err := r.open(data.SettingsFile)
	if data.Style == platforms.RuleMap {
		r.translateRules(r.ruleMap(file, content))
		return err
	}
	var written []writtenRule
	lists, _ := content.(spec.Fields)
	for _, effect := range spec.Effects() {
		list, _ := lists.Get(data.Effects[effect]).([]any)
		for _, element := range list {
			entry := merge.Entry{Path: under(data.At, data.Effects[effect]), Value: element, Element: true}
			written = append(written, writtenRule{nativeRule{effect, fmt.Sprint(element)}, originOf(file, entry)})
		}
	}
	r.translateRules(written)
	return err
}

func (r *reader) effectOf(word any) spec.Effect {
	for effect, own := range r.platform.Permissions.Effects {
		if own == word {
			return effect
		}
	}
	return ""
}

// weakestAfterEach returns, for each member, the weakest effect of those after it. Rules usually
// go from weak to strong, and then none need be compared with the later ones.
func (r *reader) weakestAfterEach(members spec.Fields) []spec.Effect {
	after, weakest := make([]spec.Effect, len(members)), spec.Deny
	for i, member := range slices.Backward(members) {
		after[i] = weakest
		if effect := r.effectOf(member.Value); effect != "" && weakest.Outranks(effect) {
			weakest = effect
		}
	}
	return after
}

// ruleMap reads a map in which the last match wins. In the source the strongest
// wins, so a rule to which a later one makes an exception cannot move.
func (r *reader) ruleMap(file string, content any) (written []writtenRule) {
	at := r.platform.Permissions.At
	if word, ok := content.(string); ok {
		r.leave(file, word+" for every tool", "the source has no rule for all tools")
	}
	read := func(members spec.Fields, i int, weakestLater spec.Effect, keys ...string) {
		rule := nativeRule{r.effectOf(members[i].Value), strings.Join(keys, ":")}
		if rule.effect.Outranks(weakestLater) && slices.ContainsFunc(members[i+1:], func(later spec.Field) bool {
			weaker := r.effectOf(later.Value)
			return weaker != "" && rule.effect.Outranks(weaker) && mayOverlap(members[i].Key, later.Key)
		}) {
			r.leave(file, string(rule.effect)+" "+rule.text, "a later rule makes an exception to it, which the source cannot say")
			return
		}
		if len(keys) == 1 && permission.Readings(&r.platform.Permissions, rule.effect, rule.text, r.names) == nil {
			// TOOL: EFFECT is short for TOOL: {"*": EFFECT}. Generate accepts the short form,
			// so import need not take the entry over.
			written = append(written, writtenRule{nativeRule{rule.effect, rule.text + ":" + merge.CatchAll}, Origin{File: file}})
			return
		}
		entry := merge.Entry{Path: under(at, keys...), Value: members[i].Value}
		written = append(written, writtenRule{rule, originOf(file, entry)})
	}
	tools, _ := content.(spec.Fields)
	afterTool := r.weakestAfterEach(tools)
	for i, tool := range tools {
		patterns, isTable := tool.Value.(spec.Fields)
		afterPattern := r.weakestAfterEach(patterns)
		for j, pattern := range patterns {
			read(patterns, j, afterPattern[j], tool.Key, pattern.Key)
		}
		if !isTable {
			read(tools, i, afterTool[i], tool.Key)
		}
	}
	return written
}

// ruleOrigins has every rule in a client's files.
type ruleOrigins map[nativeRule]Origin

func (o ruleOrigins) hasAll(effect spec.Effect, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { _, ok := o[nativeRule{effect, text}]; return !ok })
}

// translateRules turns texts into rules. One rule may need several texts. An allow
// is imported only if the client has them all, or it would allow more than before.
func (r *reader) translateRules(written []writtenRule) {
	data := &r.platform.Permissions
	present := ruleOrigins{}
	for _, w := range written {
		present[w.nativeRule] = w.Origin
	}
	covered := map[nativeRule]bool{}
	for _, w := range written {
		if covered[w.nativeRule] {
			continue
		}
		candidates := slices.DeleteFunc(permission.Readings(data, w.effect, w.text, r.names), func(rule spec.Permission) bool {
			incomplete := !data.Verbatim && !present.hasAll(w.effect, permission.Spell(data, rule).Texts)
			return !rule.Known() || w.effect == spec.Allow && incomplete
		})
		what := strings.TrimSpace(string(w.effect) + " " + secret.Redact(w.text))
		switch {
		case holdsSecret(w.text):
			r.leave(w.File, string(w.effect)+" "+text.Shorten(strings.Fields(w.text)[0], 16)+" …", "it holds a secret")
		case len(candidates) == 0:
			r.leave(w.File, what, "no rule of the source says the same")
		default:
			r.Rules = append(r.Rules, r.bestReading(w, candidates, present, covered))
		}
	}
}

// bestReading returns the one of rules that accounts for the most of the client's
// texts, with their claims, and marks those texts as covered.
func (r *reader) bestReading(w writtenRule, rules []spec.Permission, present ruleOrigins, covered map[nativeRule]bool) FoundRule {
	var best FoundRule
	var bestTexts []string
	for _, rule := range rules {
		texts := permission.Spell(&r.platform.Permissions, rule).Texts
		if bestTexts == nil || len(texts) > len(bestTexts) && present.hasAll(w.effect, texts) {
			best.Permission, bestTexts = rule, texts
		}
	}
	best.File = w.File
	for _, text := range append(bestTexts, w.text) {
		if key := (nativeRule{w.effect, text}); !covered[key] {
			covered[key], best.Claims = true, append(best.Claims, present[key].Claims...)
		}
	}
	return best
}

// holdsSecret reports a secret in a rule. Clients save approved commands whole, tokens included.
func holdsSecret(rule string) bool {
	_, scope, scoped := strings.Cut(rule, "(")
	if !scoped {
		scope = rule
	}
	parts := strings.FieldsFunc(scope, func(r rune) bool { return r == '"' || r == '\'' || r == ')' })
	return slices.ContainsFunc(parts, func(part string) bool {
		return strings.Contains(part, ": ") && secret.InSetting("", part) != "" ||
			slices.ContainsFunc(strings.Fields(part), func(word string) bool {
				return secret.Find(word) != nil || strings.ContainsAny(word, "=@") && secret.InSetting("", word) != ""
			})
	})
}
