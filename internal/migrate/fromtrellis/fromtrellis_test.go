package fromtrellis

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tailscale/hujson"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// installed stands for what Trellis leaves in a project.
const installed = `
-- .trellis/.version --
0.6.15
-- .trellis/config.yaml --
# ours
max_journal_lines: 500
-- .trellis/workflow.md --
## Phase Index
-- .trellis/scripts/task.py --
pass
-- .trellis/scripts/common/io.py --
pass
-- .trellis/agents/check.md --
---
name: check
provider: claude
---
Run task.py current.
-- AGENTS.md --
<!-- TRELLIS:START -->
Use Trellis.
<!-- TRELLIS:END -->
-- .claude/settings.json --
{"hooks": {"SessionStart": [{"matcher": "startup", "hooks": [{"command": "python3 .claude/hooks/session-start.py"}]}]}}
-- .claude/hooks/session-start.py --
read(".trellis")
-- .claude/agents/trellis-check.md --
Check.
-- .claude/commands/trellis/continue.md --
Continue.
-- .claude/skills/trellis-brainstorm/SKILL.md --
---
description: Ask.
---
Ask.
-- .cursor/agents/trellis-check.md --
Check.
-- .cursor/hooks.json --
{"version": 1, "hooks": {"sessionStart": [{"command": "python .cursor\\hooks\\session-start.py"}]}}
-- .cursor/hooks/session-start.py --
read(".trellis")
-- .kilocode/workflows/finish-work.md --
Finish.
-- .agents/skills/trellis-start/SKILL.md --
Start.
-- .pi/settings.json --
{"extensions": ["./extensions/trellis/index.ts"]}
-- .pi/extensions/trellis/index.ts --
export default 1
`

func filesOf(archive string) map[string]string {
	files := map[string]string{}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

// install writes Trellis's files with their hashes, and then the team's over them.
func install(t *testing.T, trellis, team string) string {
	t.Helper()
	root, files, hashes := t.TempDir(), filesOf(trellis), map[string]string{}
	for name, content := range files {
		hashes[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	}
	list, _ := json.Marshal(map[string]any{"__version": 2, "hashes": hashes})
	files[hashesFile] = string(list)
	maps.Copy(files, filesOf(team))
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func snapshot(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, trellisdir.Runtime) {
			return err
		}
		content, err := os.ReadFile(filepath.Join(root, name))
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// moveOver returns the files as the move leaves them for generate, which has tests of its own.
func moveOver(t *testing.T, root string) (files map[string]string, notes string) {
	t.Helper()
	m, err := Plan(root)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := m.Apply()
	if err != nil {
		t.Fatal(err)
	}
	files = snapshot(t, root)
	for _, change := range outcome.Plan.Changes {
		before, _ := fsx.ReadAll(change.Before)
		if files[change.Path] = string(before); change.Action == generators.Create {
			delete(files, change.Path)
		}
	}
	for _, name := range []string{"generated.lock", ".gitignore", ".gitattributes", "schemas/config.json"} {
		delete(files, trellisdir.Name+"/"+name)
	}
	return files, strings.Join(m.Notes, "\n")
}

func expectFiles(t *testing.T, got map[string]string, want string) {
	t.Helper()
	for name, content := range filesOf(want) {
		if got[name] != content {
			t.Errorf("%s is\n%s\nwant\n%s", name, got[name], content)
		}
	}
}

func expectNotes(t *testing.T, notes string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(notes, part) {
			t.Errorf("no note says %q:\n%s", part, notes)
		}
	}
}

func TestUneditedInstallationMakesWay(t *testing.T) {
	const data = "-- .trellis/tasks/01-02-a/prd.md --\nRun task.py.\n-- .trellis/spec/guides/index.md --\nGuides.\n"
	root := install(t, installed, data+"-- .trellis/scripts/__pycache__/task.pyc --\n-- .cursor/agents/trellis-check.md --\nCheck.\r\n")
	files, notes := moveOver(t, root)

	want := []string{".trellis/agents/check.md", trellisdir.Config, ".trellis/spec/guides/index.md", ".trellis/tasks/01-02-a/prd.md", trellisdir.Workflow}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) || notes != "" {
		t.Errorf("left %q, with the notes %q", got, notes)
	}
	standard, _ := fs.ReadFile(spec.Builtin().FS, "workflow.md")
	expectFiles(t, files, data+`-- .trellis/config.yaml --
# ours
max_journal_lines: 500

platforms: [claude, cursor, kilo, pi]
-- .trellis/agents/check.md --
---
name: check
provider: claude
description: A role for channel workers
platforms: []
---
Run trellis-gen task current.
-- .trellis/workflow.md --
`+string(standard))
	if _, err := os.Stat(filepath.Join(root, ".claude/hooks")); err == nil {
		t.Error("an empty folder is left")
	}
	if backup, _ := os.ReadFile(filepath.Join(root, BackupDir, "trellis/workflow.md")); string(backup) != "## Phase Index\n" {
		t.Errorf("the backup holds %q", backup)
	}
	if _, err := Plan(root); err == nil || !strings.Contains(err.Error(), "imported already") {
		t.Errorf("a second import gave %v", err)
	}
}

const edits = `
-- .trellis/workflow.md --
## Phase Index
python3 ./.trellis/scripts/task.py start x
python .trellis\scripts\get_context.py --mode phase, then add_session.py; see src/task.py, my_task.py and setup.py.
Load trellis-meta, not trellis-metal.
task.py create-pr
-- AGENTS.md --
Above.

<!-- TRELLIS:START -->
Use Trellis.
<!-- TRELLIS:END -->
Below.
-- .claude/settings.json --
{
  "model": "opus",
  "permissions": {"allow": ["Bash(python3 .trellis/scripts/task.py:*)"]},
  "hooks": {
    "SessionStart": [
      {"matcher": "startup", "hooks": [{"command": "python3 .claude/hooks/session-start.py"}]},
      {"hooks": [{"command": "tools/hooks/session-start.py"}, {"command": "python3 .claude/hooks/session-start.py && say hi"}]}
    ],
    "Stop": []
  }
}
-- .claude/hooks/session-start.py --
read(".trellis", "mine")
-- .claude/agents/trellis-check.md --
---
name: trellis-check
description: Ours.
tools: Read
---
Run python3 ./.trellis/scripts/task.py current.
-- .cursor/agents/trellis-check.md --
Another edit.
-- .claude/skills/trellis-brainstorm/questions.md --
Why?
-- .claude/agents/mine.md --
Mine.
-- .agents/skills/trellis-start/SKILL.md --
---
name: trellis-start
description: Begin.
---
Start our way.
`

func TestEditsAreKept(t *testing.T) {
	files, notes := moveOver(t, install(t, installed, edits))
	expectFiles(t, files, `
-- .trellis/workflow.md --
## Phase Index
trellis-gen task start x
trellis-gen context --mode phase, then trellis-gen journal; see src/task.py, my_task.py and setup.py.
Load trellis-customize, not trellis-metal.
trellis-gen task create-pr
-- AGENTS.md --
Above.

Below.
-- .claude/settings.json --
{
  "model": "opus",
  "permissions": {"allow": ["Bash(python3 .trellis/scripts/task.py:*)"]},
  "hooks": {
    "SessionStart": [
      {"hooks": [{"command": "tools/hooks/session-start.py"}]}
    ],
    "Stop": []
  }
}
-- .trellis/agents/trellis-check.claude.md --
---
name: trellis-check
description: Ours.
tools: Read
context: check.jsonl
platforms: [claude]
---
Run trellis-gen task current.
-- .trellis/skills/trellis-brainstorm/questions.md --
Why?
-- .trellis/commands/trellis/start.md --
---
description: Begin.
---
Start our way.
-- .trellis/agents/trellis-check.cursor.md --
---
context: check.jsonl
description: "Another edit."
name: trellis-check
platforms: [cursor]
---
Another edit.
-- .trellis/imported/claude/hooks/session-start.py --
read(".trellis", "mine")
-- .claude/agents/mine.md --
Mine.
`)
	expectNotes(t, notes, "workflow.md:5: trellis-gen task create-pr", "&& say hi",
		"session-start.py no longer runs", ".claude/settings.json:3: .trellis/scripts is Trellis's")
	if standard := files[".trellis/agents/trellis-check.md"]; !strings.Contains(standard, "\nplatforms: [kilo, pi]\n") {
		t.Errorf("the clients without an edit get\n%s", standard)
	}
	for _, name := range []string{".claude/agents/trellis-check.md", ".claude/skills/trellis-brainstorm/questions.md", ".trellis/scripts/task.py"} {
		if _, left := files[name]; left {
			t.Errorf("%s is still there", name)
		}
	}
}

// A folder in the way stops the run after it has begun to remove files.
func TestInterruptedImportIsFinished(t *testing.T) {
	whole, root := install(t, installed, edits), install(t, installed, edits)
	moveOver(t, whole)
	m, err := Plan(root)
	if err != nil {
		t.Fatal(err)
	}
	last := filepath.Join(root, hashesFile)
	if err := errors.Join(os.Remove(last), os.MkdirAll(filepath.Join(last, "in-the-way"), 0o777)); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Apply(); err == nil {
		t.Fatal("the run was not stopped")
	}
	if err := os.RemoveAll(last); err != nil {
		t.Fatal(err)
	}
	if _, err := migrate.Resume(root, nil); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(snapshot(t, whole), snapshot(t, root)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsStillUsedOrNotTrellissStays(t *testing.T) {
	for name, c := range map[string]struct{ trellis, team, stays, note string }{
		"lifecycle hook": {
			team:  "-- .trellis/config.yaml --\nhooks:\n  after_create: [python3 .trellis/scripts/task.py list]\n",
			stays: ".trellis/scripts/common/io.py",
			note:  "config.yaml needs it",
		},
		"own script":   {team: "-- .trellis/scripts/mine.py --\n", stays: ".trellis/scripts/common/io.py", note: "mine.py is not as Trellis wrote it"},
		"other client": {trellis: "-- .zcode/agents/trellis-check.md --\n", stays: ".zcode/agents/trellis-check.md", note: ".zcode/ is left"},
		"status line": {
			trellis: "-- .claude/hooks/status.py --\nread(\".trellis\")\n",
			team:    "-- .claude/settings.local.json --\n{\"statusLine\": {\"command\": \"python3 .claude/hooks/status.py\"}}\n",
			stays:   ".claude/hooks/status.py", note: "settings.local.json still runs it",
		},
		"outside": {trellis: "-- .claude/../../outside.md --\n", stays: "../outside.md", note: "leads outside the project"},
	} {
		t.Run(name, func(t *testing.T) {
			root := install(t, installed+c.trellis, c.team)
			_, notes := moveOver(t, root)
			expectNotes(t, notes, c.note)
			if _, err := os.Stat(filepath.Join(root, c.stays)); err != nil {
				t.Error(err)
			}
		})
	}
}

// Some of Trellis's lists hold whatever its folders held when it was installed.
func TestListedFilesOfTheTeamsStay(t *testing.T) {
	const teams = `
-- .github/workflows/ci.yml --
on: push
-- .claude/agents/trellis-test.md --
Test.
-- .claude/commands/start.md --
Start the server.
-- .claude/commands/trellis/release.md --
Release.
-- .claude/hooks/format.sh --
make fmt
-- .codex/config.toml --
model = "ours"
-- .cursor/mcp.json --
{}
-- .cursor/rules/tasks.mdc --
Keep tasks in .trellis.
-- .opencode/plugins/notify.js --
export default 1
`
	files, _ := moveOver(t, install(t, installed+teams, ""))
	expectFiles(t, files, teams)
	if config := files[trellisdir.Config]; !strings.Contains(config, "[claude, cursor, kilo, pi]") {
		t.Errorf("the team's files chose platforms:\n%s", config)
	}
}

// Other lists lack a client's files.
func TestUnlistedFilesOfTrellissGo(t *testing.T) {
	const ownHook = `
-- .qoder/settings.json --
{"hooks": {"SessionStart": [{"hooks": [{"command": "python3 .qoder/hooks/session-start.py"}]}]}}
-- .qoder/hooks/session-start.py --
print("hello")
`
	files, _ := moveOver(t, install(t, installed, ownHook+`-- .factory/settings.json --
{"hooks": {"SessionStart": [{"hooks": [{"command": "python3 .factory/hooks/session-start.py"}]}]}}
-- .factory/hooks/session-start.py --
read(".trellis")
-- .opencode/plugins/session-start.js --
read(".trellis")
-- .factory/droids/trellis-check.md --
Check.
-- .factory/skills/trellis-break-loop/SKILL.md --
---
description: Ours.
---
Think.
`))
	expectFiles(t, files, ownHook+"-- .trellis/skills/trellis-break-loop/SKILL.md --\n---\ndescription: Ours.\n---\nThink.\n")
	for name := range files {
		if strings.Contains(name, "factory") || strings.HasPrefix(name, ".opencode") || name == ".trellis/agents/trellis-check.md" {
			t.Errorf("%s is there", name)
		}
	}
	if config := files[trellisdir.Config]; !strings.Contains(config, "[claude, cursor, droid, kilo, opencode, pi]") {
		t.Errorf("the config is\n%s", config)
	}
}

// Teams often keep clients' folders out of git, so that a clone has only the list.
func TestPlatformsOfACloneWithoutClientFolders(t *testing.T) {
	root := install(t, installed, "")
	for _, folder := range []string{".claude", ".cursor", ".kilocode", ".agents", ".pi"} {
		if err := os.RemoveAll(filepath.Join(root, folder)); err != nil {
			t.Fatal(err)
		}
	}
	if files, _ := moveOver(t, root); !strings.Contains(files[trellisdir.Config], "[claude, cursor, kilo, pi]") {
		t.Errorf("the config is\n%s", files[trellisdir.Config])
	}
}

func TestBrokenSettingsStopTheImport(t *testing.T) {
	_, err := Plan(install(t, installed, "-- .claude/settings.json --\n{\"hooks\": \n"))
	if err == nil || !strings.Contains(err.Error(), ".claude/settings.json does not parse") {
		t.Errorf("got %v", err)
	}
}

func TestCuttingEntriesKeepsAllOtherBytes(t *testing.T) {
	for before, want := range map[string]string{
		`{"a": ["x.py", 1], "b": []}`:                      `{"a": [ 1], "b": []}`,
		`{"a": [1, "x.py"], "b": {"c": ["x.py"]}}`:         `{"a": [1]}`,
		bom + "{\r\n\t\"a\": [1,\r\n\t\"x.py\"],\r\n}\r\n": bom + "{\r\n\t\"a\": [1],\r\n}\r\n",
		"{\"a\": [1, // one\n \"x.py\"]} // end":           "{\"a\": [1 // one\n]} // end",
	} {
		if got, err := (&hookRemover{targets: []string{"x.py"}}).removeFrom(before); got != want || err != nil {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}

func FuzzEntryCutter(f *testing.F) {
	f.Add(`{"a": [1 /* c */, "x.py" , {"b": ["x.py"], "c": 2}], /* d */ "e": ["x.py",],}`)
	f.Add("[// a\n\"x.py\", // b\n\"x.py\"]")
	f.Fuzz(func(t *testing.T, before string) {
		cut := &hookRemover{targets: []string{"x.py"}}
		after, err := cut.removeFrom(before)
		if err != nil {
			return
		}
		if cut.removed == nil && after != before {
			t.Fatalf("nothing was cut, yet got %q", after)
		}
		if _, err := hujson.Parse([]byte(strings.TrimPrefix(after, bom) + "\n")); cut.removed != nil && err != nil {
			t.Fatalf("%q does not parse: %v", after, err)
		}
		if json.Valid([]byte(before)) && !json.Valid([]byte(after)) {
			t.Fatalf("%q is no longer strict JSON", after)
		}
	})
}

func TestCallsOfRemovedScriptsAreRewrittenOrListed(t *testing.T) {
	const call = "python3 ./.trellis/scripts/task.py list"
	files, notes := moveOver(t, install(t, installed, `
-- .gitignore --
.claude/
-- CLAUDE.md --
Begin with `+call+`, and see our task.py.
-- .claude/commands/standup.md --
`+call+`
python3 .trellis/scripts/multi_agent/plan.py
-- Makefile --
tasks:
	`+call+`
	`+call+`
-- .trellis/tasks/01-02-a/prd.md --
`+call))
	expectFiles(t, files, `
-- CLAUDE.md --
Begin with trellis-gen task list, and see our task.py.
-- .claude/commands/standup.md --
trellis-gen task list
python3 .trellis/scripts/multi_agent/plan.py
-- .trellis/tasks/01-02-a/prd.md --
`+call)
	if expectNotes(t, notes, "Makefile:2,3: ", "standup.md:2: "); strings.Contains(notes, "prd.md") {
		t.Errorf("a task's history is listed:\n%s", notes)
	}
}

// An update renames old files and keeps their text, and the oldest lists have no "hashes" key.
func TestOlderInstallation(t *testing.T) {
	root := install(t, installed+`-- .claude/agents/dispatch.md --
Read .trellis/workflow.md.
-- .claude/agents/plan.md --
Ours, and listed by chance.
-- .claude/commands/trellis/onboard.md --
Welcome.
-- .claude/skills/trellis-break-loop/SKILL.md --
Think.
`, `
-- .claude/commands/trellis/onboard.md --
Welcome to our shop.
-- .claude/agents/trellis-check.md --
---
name: check
description: Old.
---
Old.
-- .claude/skills/trellis-break-loop/SKILL.md --
# Break the loop
-- .claude/skills/trellis-brainstorm/SKILL.md --
---
description: [1, {]
user-invocable: perhaps
---
`)
	var list struct{ Hashes json.RawMessage }
	data, _ := os.ReadFile(filepath.Join(root, hashesFile))
	if err := errors.Join(json.Unmarshal(data, &list), os.WriteFile(filepath.Join(root, hashesFile), list.Hashes, 0o666)); err != nil {
		t.Fatal(err)
	}
	files, notes := moveOver(t, root)
	expectFiles(t, files, `
-- .claude/agents/plan.md --
Ours, and listed by chance.
-- .claude/commands/trellis/onboard.md --
Welcome to our shop.
-- .trellis/skills/trellis-break-loop/SKILL.md --
---
description: "Break the loop"
---
# Break the loop
`)
	expectNotes(t, notes, "onboard.md is left as it is", "trellis-brainstorm cannot be converted")
	if files[".claude/agents/dispatch.md"] != "" || !strings.Contains(files[".trellis/agents/trellis-check.claude.md"], "name: trellis-check\n") {
		t.Errorf("left %q", slices.Sorted(maps.Keys(files)))
	}
}

func TestWhatGenerateWouldRefuseStopsThePlan(t *testing.T) {
	for team, want := range map[string]string{
		"-- .trellis/workflow.md --\n## Phase Index\n[workflow-state:planning]\n": "workflow.md:2",
		"-- .claude/skills/trellis-mem/SKILL.md --\nOurs.\n":                      "trellis-mem/SKILL.md is in the way",
	} {
		if _, err := Plan(install(t, installed, team)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
