package permission

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Lacks reports whether a rule is about a tool that the client does not have.
func Lacks(p *platforms.Platform, rule spec.Permission) bool {
	_, _, isMCP := rule.MCP()
	_, offered := p.Tools[rule.Name]
	// Every client runs commands and works on files, whether or not its platform names
	// the tools. And a platform that names none says nothing of what the client has.
	offered = offered || slices.Contains([]string{"Bash", "Read", "Write", "Edit"}, rule.Name) || len(p.Tools) == 0
	// A client without a tool for skills still has them: it reads their files.
	offered = offered || rule.Name == "Skill" && len(p.Skill.Folders) > 0
	return !isMCP && !offered && !p.Permissions.Verbatim && p.Hooks.Tools[rule.Name] == nil
}

// HookEnforces reports whether our hook enforces a deny or an ask, because
// the client cannot say it or does not hold to it everywhere.
func HookEnforces(p *platforms.Platform, rule spec.Permission) bool {
	if rule.Effect == spec.Allow || p.Permissions.EnforcesAll() || !hookCanJudge(p, rule) {
		return false
	}
	return !ClientEnforces(&p.Permissions, rule)
}

// ClientEnforces reports whether a client holds to a deny or an ask without our hook.
func ClientEnforces(p *platforms.Permissions, rule spec.Permission) bool {
	spelling := Spell(p, rule)
	return spelling.Texts != nil && (rule.Effect != spec.Deny || p.EnforcesAll() || slices.Contains(p.Enforces, spelling.Form))
}

// HookBacks reports whether our hook checks a deny or an ask that the client holds
// too, even without us. It does for commands and paths, which can be written so that
// the client misses them. And it does for every rule where a start in a sub-folder
// loads our hook and not the rules.
func HookBacks(p *platforms.Platform, rule spec.Permission) bool {
	hasSpellings := rule.Scope != "" && slices.Contains([]string{"Bash", "Read", "Edit"}, rule.Name)
	return rule.Effect != spec.Allow && (hasSpellings || p.Hooks.Entries.Local != "") &&
		hookCanJudge(p, rule) && !HookEnforces(p, rule)
}

// HookStandsIn reports whether our hook checks a deny or an ask only after a start in a
// sub-folder, where the client has not loaded it.
func HookStandsIn(p *platforms.Platform, rule spec.Permission) bool {
	return p.Folders.OwnSettings && rule.Effect != spec.Allow && hookCanJudge(p, rule) &&
		!HookEnforces(p, rule) && !HookBacks(p, rule)
}

func hookCanJudge(p *platforms.Platform, rule spec.Permission) bool {
	_, _, isMCP := rule.MCP()
	matchable := rule.Scope == "" || slices.Contains([]string{"Bash", "Read", "Edit", "WebFetch", "Agent", "Skill"}, rule.Name)
	named := isMCP || p.Hooks.Tools[rule.Name] != nil || p.Permissions.Verbatim && p.Hooks.Entries.Matchers == platforms.SameNames
	return p.Hooks.CanDeny() && matchable && named && !HookMissesServer(p, rule)
}

// HookMissesServer reports whether a rule is about one whole MCP server, while
// the client tells hooks only a tool's name.
func HookMissesServer(p *platforms.Platform, rule spec.Permission) bool {
	server, tool, isMCP := rule.MCP()
	return isMCP && server != "*" && tool == "" &&
		slices.ContainsFunc(p.Hooks.MCPNames, func(form string) bool { return !strings.Contains(form, "{server}") })
}
