package platforms

import (
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/txtar"
)

// firstFormat is the keys that have since moved, where the first release read them.
type firstFormat struct {
	Tools     map[string][]string
	Arguments struct{ Canonical bool }
	Agent     struct {
		KeepUnknown bool `toml:"keep_unknown"`
	}
	MCP   MCPVariables
	Hooks struct {
		HookCalls
		Tools         map[string][]string
		PowerShell    []string
		Canonical     bool
		SubagentRoute SubagentRoute `toml:"subagent_route"`
		ContextLimit  int           `toml:"context_limit"`
		ContextTag    string        `toml:"context_tag"`
	}
	Permissions struct {
		Style     string
		Canonical bool
	}
	Worker struct {
		ToolHooks bool `toml:"tool_hooks"`
		NeedRoot  bool `toml:"hooks_need_root"`
		SkipTrust bool `toml:"hooks_skip_trust"`
	}
	Import struct{ Tools map[string][]string }
}

func TestFilesEjectedByTheFirstReleaseKeepTheirMeaning(t *testing.T) {
	archive, err := txtar.ParseFile("first_format_test.txtar")
	if err != nil || len(archive.Files) != 14 {
		t.Fatal("the 14 files are not there:", err)
	}
	for _, file := range archive.Files {
		old := firstFormat{Tools: map[string][]string{}}
		old.Import.Tools = map[string][]string{}
		if err := toml.Unmarshal(file.Data, &old); err != nil {
			t.Fatal(err)
		}
		name := path.Base(path.Dir(file.Name))
		p := mustGet(t, map[string]string{name: string(file.Data)}, name)
		hooks, keeps := old.Hooks, old.Agent.KeepUnknown
		for what, pair := range map[string][2]any{
			"tools":        {old.Tools, p.Tools},
			"hooks.tools":  {hooks.Tools, p.Hooks.Tools},
			"import.tools": {old.Import.Tools, p.Import.Tools},
			"powershell":   {hooks.PowerShell, p.Hooks.powerShell},
			"calls":        {hooks.HookCalls, p.Hooks.HookCalls},
			"context":      {HookContext{SubagentRoute: hooks.SubagentRoute, ContextLimit: hooks.ContextLimit, ContextTag: hooks.ContextTag}, p.Hooks.HookContext},
			"variables":    {old.MCP, p.MCP.MCPVariables},
			"worker":       {WorkerHooks{old.Worker.ToolHooks, old.Worker.NeedRoot, old.Worker.SkipTrust}, p.Worker.WorkerHooks},
			"keep_unknown": {[]bool{keeps, keeps, keeps}, []bool{p.Agent.PassKeys, p.Agent.ImportVerbatim, p.Import.RulesyncShared}},
			"prefix-rules": {old.Permissions.Style == "prefix-rules", strings.HasPrefix(p.Permissions.Lines.Write, "prefix_rule(")},
			"policy":       {old.Permissions.Style == "policy", p.Permissions.Tables.Name == "rule" && len(p.Permissions.Tables.Extras) == 3},
			"canonical": {
				[]bool{old.Arguments.Canonical, hooks.Canonical, old.Permissions.Canonical, old.Permissions.Canonical},
				[]bool{p.Arguments.Verbatim, p.Hooks.Verbatim, p.Permissions.Verbatim, p.Permissions.EnforcesAll()},
			},
		} {
			if diff := cmp.Diff(pair[0], pair[1], samePattern()); diff != "" {
				t.Errorf("%s, %s:\n%s", name, what, diff)
			}
		}
	}
}

func TestTheFirstFormatLoadsInAnySpelling(t *testing.T) {
	clean := "[tools]\nBash = ['execute']\n[hooks]\ncontext_limit = 9\n[hooks.tools]\nBash = ['run']\n" +
		"[permissions]\nstyle = 'prefix-rules'\ncanonical = true\n"
	typed := "\ufeff[Tools]\r\nBash = 'execute'\r\n[Hooks]\r\nContext-Limit = '9'\r\n[Hooks.Tools]\r\nBash = 'run'\r\n" +
		"[Permissions]\r\nStyle = 'Prefix_Rules'\r\nCanonical = 'Yes'\r\nExtras.deny = 'unused = 1'\r\n"
	want, got := mustGet(t, map[string]string{"acme": clean}, "acme"), mustGet(t, map[string]string{"acme": typed}, "acme")
	if diff := difference(want, got); diff != "" || !reflect.DeepEqual(got.Hooks.Tools["Bash"], []string{"run"}) {
		t.Errorf("hooks see %v\n%s", got.Hooks.Tools, diff)
	}
}
