package edits

import (
	"fmt"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

func sameRule(a, b spec.Permission) bool { return a.Effect == b.Effect && a.Identity() == b.Identity() }

// carryRemovedRules drops the permission rules of which nothing is left in a client's settings.
func (e *settingsEdit) carryRemovedRules(p *platforms.Platform, written []settings.FoundRule) error {
	for _, rule := range written {
		if e.named && e.isMissing(rule.Origin) {
			e.count()
			if err := e.dropRule(p, e.file, rule.Permission); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropRule removes the source's rules that a client had as gone.
func (c *carrier) dropRule(p *platforms.Platform, file string, gone spec.Permission) error {
	spelling := permission.Spell(&p.Permissions, gone).Texts
	for _, rule := range c.Project.Source.Settings.Permissions {
		sameSpelling := spelling != nil && rule.Effect == gone.Effect &&
			slices.Equal(permission.Spell(&p.Permissions, rule).Texts, spelling)
		if !sameRule(rule, gone) && !sameSpelling {
			continue
		}
		c.Note("%s %s is gone from %s, and so from every client", rule.Effect, rule.Tool, file)
		if err := c.editYAML(rule.At.File, func(root *yaml.Node) error {
			listed := yamledit.List(root, string(rule.Effect))
			listed.Content = slices.DeleteFunc(listed.Content, func(node *yaml.Node) bool {
				typed, err := spec.ParsePermission(rule.Effect, node.Value)
				return err == nil && sameRule(typed, rule)
			})
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// carryRuleFile takes the edit of a file of permission rules that is wholly ours. Any other
// output that is no item's, such as a plugin, has no text from the source.
func (c *carrier) carryRuleFile(conflict generators.Conflict, output *generators.File) error {
	hasRulesThere := func(p *platforms.Platform) bool { return slices.Contains(p.Permissions.Files, output.Path) }
	i := slices.IndexFunc(c.Project.Platforms, hasRulesThere)
	if i < 0 {
		return fmt.Errorf("%w; change what it follows from, in %s", errOurText, trellisdir.Name+"/")
	}
	p := c.Project.Platforms[i]
	current, edited, err := c.versions(conflict, lock.Whole)
	if err != nil {
		return err
	}
	before, after, err := readBoth(p, output.Path, []byte(current), []byte(edited))
	if err != nil {
		return err
	}
	const advice = "put it in a file of your own beside this one"
	if len(after.Left) > len(before.Left) {
		return fmt.Errorf("%s: %s; %s", after.Left[0].What, after.Left[0].Why, advice)
	}
	for _, rule := range lacking(before.Rules, after.Rules) {
		if !slices.Contains(c.paths, conflict.Path) {
			return fmt.Errorf("%s %s is gone from it; name this very file to remove that from every client", rule.Effect, rule.Tool)
		}
		if err := c.dropRule(p, output.Path, rule.Permission); err != nil {
			return err
		}
	}
	added := lacking(after.Rules, before.Rules)
	if added == nil {
		return nil
	}
	return c.editYAML(output.Source, func(root *yaml.Node) error {
		for _, rule := range added {
			if rule.Effect == spec.Allow {
				return fmt.Errorf("in the source, %s would be allowed in every client; %s", rule.Tool, advice)
			}
			listed := yamledit.List(root, string(rule.Effect))
			listed.Content = append(listed.Content, yamledit.Node(rule.String()))
		}
		return nil
	})
}

// lacking returns the rules that others do not have.
func lacking(rules, others []settings.FoundRule) (only []settings.FoundRule) {
	for _, rule := range rules {
		if !slices.ContainsFunc(others, func(other settings.FoundRule) bool { return sameRule(rule.Permission, other.Permission) }) {
			only = append(only, rule)
		}
	}
	return only
}
