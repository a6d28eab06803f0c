package platforms

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// firstFormatStyles spells out the rule styles that the first format had by name.
//
//go:embed first_format.toml
var firstFormatStyles []byte

// upgradeFirstFormat rewrites the keys of the first release's platform.toml,
// which projects have ejected or written, as today's. No other code knows those
// keys. A file in today's format has none of them, and stays as it is.
func upgradeFirstFormat(file table) {
	upgradeTools(file)
	upgradeRuleStyle(file)
	upgradeFlags(file)
	move := func(from, to string) {
		if value := take(file, from); value != nil {
			put(file, to, value)
		}
	}
	const variableKeys = "reference expands defaults misreads aliases inherits forward_key bearer_key header_vars_key"
	for _, key := range strings.Fields(variableKeys) {
		move("mcp."+key, "mcp.variables."+key)
		move("import.mcp."+key, "import.mcp.variables."+key)
	}
	for _, key := range strings.Fields("names_agent reads_by_shell mcp_names powershell_on_windows wrappers path_mark") {
		move("hooks."+key, "hooks.calls."+key)
	}
	move("hooks.subagent_route", "hooks.context.subagent_route")
	move("hooks.context_limit", "hooks.context.limit")
	move("hooks.context_tag", "hooks.context.tag")
	move("hooks.canonical", "hooks.verbatim")
	move("arguments.canonical", "arguments.verbatim")
	move("worker.tool_hooks", "worker.hooks.on_tools")
	move("worker.hooks_need_root", "worker.hooks.need_root")
	move("worker.hooks_skip_trust", "worker.hooks.skip_trust")
}

// upgradeTools joins the three tables of tool names. Beside [hooks.tools], the
// names in [tools] were for agents only.
func upgradeTools(file table) {
	if _, split := get(file, "hooks.tools").(table); split {
		tools, _ := get(file, "tools").(table)
		for tool, entry := range tools {
			if _, long := entry.(table); !long {
				tools[tool] = table{"agents": entry}
			}
		}
	}
	add := func(tool, key string, names any) {
		if get(file, "tools") == nil {
			file["tools"] = table{}
		}
		if tools, ok := get(file, "tools").(table); ok {
			long := toolTable(tools[tool])
			long[key], tools[tool] = names, long
		}
	}
	for _, key := range []string{"hooks", "import"} {
		if byTool, ok := get(file, key+".tools").(table); ok {
			take(file, key+".tools")
			for tool, names := range byTool {
				add(tool, key, names)
			}
		}
	}
	if names := take(file, "hooks.powershell"); names != nil {
		add("Bash", "powershell", names)
	}
}

func upgradeRuleStyle(file table) {
	style, _ := get(file, "permissions.style").(string)
	if extras := take(file, "permissions.extras"); extras != nil && sameKey(style, "policy") { // no other style used them
		put(file, "permissions.tables.extras", extras)
	}
	if !sameKey(style, "prefix-rules") && !sameKey(style, "policy") {
		return
	}
	var styles table
	_ = toml.Unmarshal(firstFormatStyles, &styles) // a test reads it
	mergeInto(get(file, "permissions").(table), get(styles, style).(table))
}

// upgradeFlags replaces each flag that stood for several things by a key for each.
func upgradeFlags(file table) {
	wasSet := func(path string) bool {
		return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(fmt.Sprint(take(file, path))))
	}
	for _, kind := range []string{"agent", "inline", "command", "rule"} {
		if wasSet(kind + ".keep_unknown") {
			put(file, kind+".pass_keys", true)
			put(file, kind+".never_pass", []any{"thinking", "fallbackModels"})
			put(file, kind+".import_verbatim", true)
			if kind == "agent" {
				put(file, "import.rulesync_shared", true)
			}
		}
	}
	if wasSet("permissions.canonical") {
		put(file, "permissions.verbatim", true)
		put(file, "permissions.enforces", []any{string(EveryForm)})
	}
	if style, _ := get(file, "limits.style").(string); sameKey(style, "canonical") {
		put(file, "limits.style", string(VerbatimList))
	}
}
