package policy

import (
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Denial says which rule forbids a call.
type Denial struct {
	Rule spec.Tool
	// Advice is one or two sentences for the model.
	Advice string
}

// GiveUp is the Advice for a call that a rule names.
const GiveUp = "Do not look for another way to do it."

// DeniedBy applies denies, or an agent's disallowedTools. It returns nil if the call may run.
func (c *Call) DeniedBy(rules []spec.Tool) *Denial {
	if i := slices.IndexFunc(rules, c.FallsUnder); i >= 0 {
		return &Denial{rules[i], GiveUp}
	}
	if i := slices.IndexFunc(rules, c.overwritesUnreadable); i >= 0 {
		return &Denial{rules[i], "A file that may not be read may not be overwritten or deleted. Tell the user what it needs."}
	}
	if found := c.removesUnreadable(rules); found != nil {
		return &Denial{found.Rule, "A file that may not be read may not be deleted, so leave out " + found.File + "."}
	}
	if i := slices.IndexFunc(rules, c.removesFolderAbove); i >= 0 {
		return &Denial{rules[i], "The folder holds files under that rule, so leave those where they are."}
	}
	if exposure := c.Exposure(rules); exposure != nil {
		return &Denial{exposure.Rule, exposure.Advice()}
	}
	return nil
}

// removesFolderAbove reports whether the call deletes or moves a folder that holds
// the very file or folder which an Edit rule names.
func (c *Call) removesFolderAbove(rule spec.Tool) bool {
	if rule.Scope == "" || rule.PathTool() != "Edit" {
		return false
	}
	for _, command := range c.Commands {
		for _, access := range command.Changes() {
			if !access.Tree || access.Op != shell.Delete && access.Op != shell.Move {
				continue
			}
			if slices.ContainsFunc(restrictedPaths(rule), func(one pathRule) bool {
				named := filepath.Join(c.base(one, access.Path), one.glob.Base)
				return one.glob.Base != "" && match.PathWithin(filepath.ToSlash(named), filepath.ToSlash(access.Path)) && fsx.Exists(named)
			}) {
				return true
			}
		}
	}
	return false
}
