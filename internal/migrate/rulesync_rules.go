package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A rulesyncPermission is a rule with the two keys under which rulesync has it.
type rulesyncPermission struct {
	spec.Permission
	category, pattern string
}

func (r *rulesync) readRules(block rulesyncBlock) {
	for _, category := range block.members {
		patterns, isTable := category.Value.(spec.Fields)
		if !isTable {
			patterns = spec.Fields{{Key: "*", Value: category.Value}}
		}
		hasGrants := slices.ContainsFunc(patterns, func(pattern spec.Field) bool { return pattern.Value == string(spec.Allow) })
		for _, pattern := range patterns {
			effect := spec.Effect(fmt.Sprint(pattern.Value))
			rule, err := rulesyncRule(effect, category.Key, pattern.Key)
			switch {
			case err != nil:
			case block.platform != nil:
				err = errors.New("it is for " + block.platform.Name + " alone, so it is read from that client's own file")
			case rule.Scope == "" && effect != spec.Allow && hasGrants:
				err = errors.New("in the source it would outrank the rules that allow; it stays in the clients' own files")
			default:
				r.settings.addRule(block.file, rule)
				r.permissions = append(r.permissions, rulesyncPermission{rule, category.Key, pattern.Key})
			}
			if err != nil {
				r.Skip(block.file, fmt.Sprintf("%s %s %s: %v", effect, category.Key, secret.Redact(pattern.Key), err))
			}
		}
	}
}

func rulesyncRule(effect spec.Effect, category, pattern string) (spec.Permission, error) {
	if strings.EqualFold(category, "webfetch") && pattern != "*" && !strings.Contains(pattern, ":") {
		pattern = "domain:" + pattern
	}
	written := category + "(" + pattern + ")"
	if pattern == "*" {
		written = category
	}
	rule, err := spec.ParsePermission(effect, written)
	switch {
	case secretIn(pattern) != "":
		return rule, errors.New("it holds a secret")
	case err == nil && (!rule.Known() || !slices.Contains(spec.Effects(), effect)):
		return rule, errors.New("no rule of the source says the same")
	}
	return rule, err
}

// readIgnore makes a rule against reading of each ignored path.
func (r *rulesync) readIgnore() {
	file := rulesyncDir + "/.aiignore"
	if !r.exists(file) {
		file = ".rulesyncignore"
	}
	r.seen[file] = true
	data, _ := fsx.ReadFile(r.Tree, file, trellisdir.MaxTextBytes) // most projects have none
	source, _ := text.Decode(data)
	for line := range strings.Lines(source) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, "/") {
			if line += "**"; strings.Count(line, "/") == 1 {
				line = "**/" + line
			}
		}
		if rule, err := spec.ParsePermission(spec.Deny, "Read("+line+")"); err != nil || line[0] == '!' {
			r.Skip(file, line+": no rule of the source says the same")
		} else {
			r.settings.addRule(file, rule)
		}
	}
}

// claimRules claims the copies that rulesync made of the rules that moved. It copies
// a pattern as it is, so a client may read it as another rule, or as none.
func (r *rulesync) claimRules(client *view.View) {
	form := &client.Platform.Permissions
	i := slices.IndexFunc(form.Files, r.exists)
	if i < 0 {
		return
	}
	values := r.reader.Settings(form.Files[i])
	for _, rule := range r.permissions {
		for _, entry := range rule.copiesIn(values, form) {
			r.claim(form.Files[i], entry.Claim())
		}
	}
}

// wrote reports whether a rule that could not be read is a copy of one that moved.
func (r *rulesync) wrote(left settings.Left) bool {
	return r != nil && slices.ContainsFunc(r.permissions, func(rule rulesyncPermission) bool {
		written, sign := strings.ToLower(left.What), rule.pattern
		if sign == "*" {
			sign = " " + rule.category
		}
		return strings.HasPrefix(written, string(rule.Effect)) && strings.Contains(written, strings.ToLower(sign))
	})
}

// copiesIn returns the entries of a client's settings that repeat the
// rule, if we write it there in their place.
func (r rulesyncPermission) copiesIn(values spec.Fields, form *platforms.Permissions) (copies []merge.Entry) {
	if permission.Spell(form, r.Permission).Texts == nil {
		return nil
	}
	word := form.Effects[r.Effect]
	at := func(keys ...string) []string { return slices.Concat(form.At, keys) }
	if form.Style == platforms.RuleMap {
		path := at(r.category, r.pattern)
		table, _ := values.Get(at(r.category)...).(spec.Fields)
		if r.pattern == "*" && len(table) == 1 && table.Get("*") == word {
			return []merge.Entry{{Path: at(r.category), Value: table}}
		}
		if values.Get(path...) == word {
			copies = append(copies, merge.Entry{Path: path, Value: word})
		}
		return copies
	}
	lists := []string{word}
	if r.Effect == spec.Deny { // one client's "deny list" only asks
		lists = append(lists, form.Effects[spec.Ask])
	}
	for _, name := range lists {
		list, _ := values.Get(at(name)...).([]any)
		for _, element := range list {
			if written, _ := element.(string); r.isCopiedAs(written, form) {
				copies = append(copies, merge.Entry{Path: at(name), Value: written, Element: true})
			}
		}
	}
	return copies
}

// isCopiedAs knows a rule by its pattern, alone or under the client's name for the tool.
func (r rulesyncPermission) isCopiedAs(written string, form *platforms.Permissions) bool {
	tool, scope, scoped := strings.Cut(strings.TrimSuffix(written, ")"), "(")
	if !scoped {
		return written == r.pattern && r.Name == "Bash" || r.pattern == "*" && strings.EqualFold(written, r.category)
	}
	return scope == r.pattern && (strings.EqualFold(tool, r.category) ||
		slices.ContainsFunc(permission.Spell(form, r.Permission).Texts, func(ours string) bool {
			return strings.HasPrefix(ours, tool+"(")
		}))
}
