package platforms

import (
	"fmt"
	"strings"
	"testing"
)

const parent = `title = "Parent"
detect = [".parent"]
default = true
confirmed = ["hooks"]
models = '^p-'
[tools]
Bash = ["run"]
Read = { names = ["look"], hooks = ["peek"] }
[skill]
folders = [".parent/skills", ".agents/skills"]
dedupes = true
[hooks.entries]
file = ".parent/hooks.json"
layout = "flat"
[session]
variables = ["PARENT_ID"]
[worker]
protocol = "acp"
command = ["parent"]
env = { PARENT_MODE = "1" }
sandbox.read-only.guarantee = "Reads."
`

func TestExtends(t *testing.T) {
	for _, c := range []struct {
		name, child string
		got         func(*Platform) []any
		want        string
	}{
		{"what is true of one client stays with it", "",
			func(p *Platform) []any {
				return []any{p.Title, p.Detect, p.Default, p.Confirmed, p.Session, p.Worker.Protocol}
			},
			"[ [] false [] {[] []} ]"},
		{"tables merge and lists replace", "skill.folders = 'own'",
			func(p *Platform) []any { return []any{p.Skill.Folders, p.Skill.Dedupes} }, "[[own] true]"},
		{"false replaces true, in any spelling of the key", "[Skill]\nDedupes = false",
			func(p *Platform) []any { return []any{len(p.Skill.Folders), p.Skill.Dedupes} }, "[2 false]"},
		{"a required key may be inherited", "hooks.entries.file = 'own.json'",
			func(p *Platform) []any { return []any{p.Hooks.Entries.File, p.Hooks.Entries.Layout} }, "[own.json flat]"},
		{"one part of a tool, or all of it", "[tools]\nBash.hooks = ['spawn']\nRead = ['see']",
			func(p *Platform) []any { return []any{p.Tools, p.Hooks.Tools} },
			"[map[Bash:[run] Read:[see]] map[Bash:[run spawn] Read:[see]]]"},
		{"remove", "remove = ['models', 'skill']\nskill.folders = ['own']",
			func(p *Platform) []any { return []any{p.Models == nil, p.Skill.Dedupes} }, "[true false]"},
		{"rename reaches only what is inherited", "rename = {parent = 'kid', PARENT = 'KID'}\nworker.command = ['parent2']",
			func(p *Platform) []any { return []any{p.Hooks.Entries.File, p.Worker.Env, p.Worker.Command} },
			"[.kid/hooks.json map[KID_MODE:1] [parent2]]"},
	} {
		p := mustGet(t, map[string]string{"parent": parent, "child": "extends = 'Parent'\n" + c.child}, "child")
		if got := fmt.Sprint(c.got(p)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestFaultsInExtendsNameTheirFileAndLine(t *testing.T) {
	for _, c := range []struct{ child, parent, want string }{
		{"\nextends = 'parnet'", parent, `child/platform.toml:2:1: unknown platform "parnet"; did you mean "parent"?`},
		{"extends = 'child'", parent, "child/platform.toml:1:1: platforms extend each other in a circle: child extends child"},
		{"extends = 'parent'", "\n\nextends = 'child'", "parent/platform.toml:3:1: platforms extend each other in a circle"},
		{"extends = 'parent'", "\nmodles = 'x'", `parent/platform.toml:2:1: unknown key "modles"`},
		{"extends = 'parent'\n[skill]\ndedups = true", parent, `child/platform.toml:3:1: unknown key "dedups"`},
		{"extends = 'parent'\nremove = ['skill.none']", parent, `child/platform.toml:2:1: remove: nothing is inherited from parent at "skill.none"`},
		{"extends = 'parent'\nrename = {'.parnet' = '.kid'}", parent, `child/platform.toml:2:1: rename: nothing inherited from parent has the text ".parnet"`},
		{"extends = 'parent'\nrename = {'' = 'x'}", parent, `has the text ""`},
		{"extends = 'parent'\n[worker]\nmodel_flag = '-m'", parent, `child/platform.toml:2:2: worker: "command" is missing`},
		{"extends = 'parent'\nrename = {'.parent' = '..'}", parent, "must be a path inside the project"},
		{"extends = 'parent'\npermissions.forms.Edit = ['{Edit}']", parent, "child/platform.toml:2:19: permissions.forms.Edit has {Edit}"},
		{"extends = 'parent'\npermissions.style = 'lines'", parent, "child/platform.toml:2:13: this style needs the table"},
		{"remove = ['skill']", parent, "extends"},
	} {
		_, err := catalogOf(map[string]string{"child": c.child, "parent": c.parent}).Get("child")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: error = %v, want %s", c.child, err, c.want)
		}
	}
}

func TestAChangedParentReachesOnlyTheProjectsOwnPlatforms(t *testing.T) {
	files := map[string]string{"opencode": "# Ours.\nextends = 'opencode'\nmodels = '^ours'", "own": "extends = 'opencode'"}
	if p := mustGet(t, files, "opencode"); !p.KnowsModel("ours") || p.Title != "OpenCode" || p.Worker.Protocol == "" {
		t.Errorf("a platform that extends its own name is %+v", p)
	}
	if catalog := catalogOf(files); catalog.Titles()["opencode"] != "OpenCode" || catalog.Session("opencode").Variables == nil {
		t.Error("its summary lacks what it inherits")
	}
	if !mustGet(t, files, "own").KnowsModel("ours") {
		t.Error("the project's platform does not follow the project's parent")
	}
	ejected, _ := builtin.ReadFile("kilo/" + dataFile)
	before := mustGet(t, files, "kilo")
	files["kilo"] = string(ejected)
	if before.KnowsModel("ours") || mustGet(t, files, "kilo").KnowsModel("ours") {
		t.Error("a built-in platform follows the project's parent")
	}
}

func TestTemplatesAreInheritedAndTrustIsNot(t *testing.T) {
	p := mustGet(t, map[string]string{"child": "extends = 'parent'", "parent": "extends = 'cursor'", "parent/own.tmpl": "x"}, "child")
	for name, want := range map[string]string{"own.tmpl": ProjectDir + "/parent/own.tmpl", "rule.tmpl": "", "json.tmpl": ""} {
		if _, path, err := p.Template(name); err != nil || path != want {
			t.Errorf("%s is at %q, %v; want %q", name, path, err, want)
		}
	}
	if trust, err := p.Trust(); err != nil || trust.Steps != nil {
		t.Errorf("trust = %v, %v", trust, err)
	}
}
