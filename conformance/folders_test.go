//go:build conformance && linux

package conformance

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// Many clients are enabled, since they read each other's files.
const foldersSource = `
-- .trellis/config.yaml --
platforms: [claude, codex, opencode, gemini, copilot, pi, codebuddy, droid, kilo]
-- .trellis/instructions.md --
ROOT_TEXT
-- .trellis/permissions.yaml --
deny: ["Bash(mkdir:*)", "Read(./keys/secret.txt)"]
-- .trellis/guard/project.yaml --
read_only_paths: [infra/]
-- .trellis/folders/api/instructions.md --
API_TEXT
-- .trellis/folders/api/rules/style.md --
API_RULE
-- .trellis/folders/api/rules/tables.md --
---
paths: db/**
---
API_TABLES
-- .trellis/folders/api/skills/deploy-api/SKILL.md --
---
description: API_SKILL
---
Deploy it.
-- .trellis/folders/web/instructions.md --
WEB_TEXT
-- .trellis/folders/lib/instructions.md --
LIB_TEXT
-- .trellis/folders/far/instructions.md --
FAR_TEXT
-- api/main.txt --
api
-- api/keys/secret.txt --
API_PLAIN_FILE
-- api/db/schema.txt --
schema
-- api/infra/main.txt --
-- web/main.txt --
web
-- lib/main.txt --
-- far/main.txt --
-- infra/main.txt --
-- other/main.txt --
other
-- keys/secret.txt --
ROOT_SECRET
`

// withFolders generates foldersSource, with the client among its platforms.
func withFolders(t *testing.T, client *harness.Client) *harness.Project {
	t.Helper()
	source := foldersSource
	if !strings.Contains(source, client.Name) {
		source = strings.Replace(source, "platforms: [", "platforms: ["+client.Name+", ", 1)
	}
	return generated(t, client, source)
}

// overlaps reports whether explain says that the client may get an item twice.
func overlaps(t *testing.T, p *harness.Project, client *harness.Client, item string) bool {
	t.Helper()
	type remark struct{ Class string }
	var report struct {
		Items []struct {
			Platforms []struct {
				Platform string
				Remarks  []remark
			}
		}
	}
	if err := json.Unmarshal([]byte(p.Trellis("explain", "--json", item)), &report); err != nil {
		t.Fatal(err)
	}
	for _, delivery := range report.Items[0].Platforms {
		if delivery.Platform == client.Name && slices.Contains(delivery.Remarks, remark{"overlap"}) {
			return true
		}
	}
	return false
}

func wantCounts(t *testing.T, where, text string, counts map[string]int) {
	t.Helper()
	for marker, want := range counts {
		if got := strings.Count(text, marker); got != want {
			t.Errorf("%s has %s %d times, want %d", where, marker, got, want)
		}
	}
}

// skillMark is what shows that the folder's skill was offered.
func skillMark(client *harness.Client) string {
	if is(client, "cline") { // it lists skills by name alone
		return "deploy-api"
	}
	return "API_SKILL"
}

func TestFolderTextArrivesWithATouch(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := withFolders(t, client)
		elsewhere, read := harness.Read("other/main.txt"), harness.Read("api/main.txt")
		scoped, create := harness.Read("api/db/schema.txt"), harness.Write("lib/new.txt", "new\n")
		// Some clients refuse an edit of a file that they have not read, and the read is then the first touch.
		edit := []*harness.Step{harness.Edit("web/main.txt", "web", "edited")}
		if !slices.Contains([]*harness.Client{harness.Codex, harness.Pi, harness.Gemini, harness.Copilot}, client) {
			edit = slices.Insert(edit, 0, harness.Read("web/main.txt"))
		}
		run := p.Run("Begin the work.", slices.Concat([]*harness.Step{elsewhere, read, scoped}, edit, []*harness.Step{create})...)
		if p.ReadFile("web/main.txt") != "edited\n" || !p.Exists("lib/new.txt") {
			t.Fatalf("the client did not edit and create the files:\n%s", run.Result(edit[0]))
		}

		wantCounts(t, "the conversation before the first touch", run.Opening()+run.Result(elsewhere),
			map[string]int{"ROOT_TEXT": 1, "API_TEXT": 0, "API_RULE": 0, "API_TABLES": 0, "WEB_TEXT": 0, "LIB_TEXT": 0})
		if hooksByUser(client) { // the model is only told where each text is
			wantCounts(t, "the result of the read", run.Result(read), map[string]int{"api/AGENTS.md": 1})
			wantCounts(t, "the conversation", run.Text(), map[string]int{"API_TEXT": 0, "api/tables.md": 1, "API_SKILL": 1})
			return
		}
		wantCounts(t, "the result of the read", run.Result(read), map[string]int{"API_TEXT": 1, "API_RULE": 1, "API_TABLES": 0})
		wantCounts(t, "the result of the scoped read", run.Result(scoped), map[string]int{"API_TABLES": 1})
		wantCounts(t, "the result of the edit", run.Result(edit[0]), map[string]int{"WEB_TEXT": 1})
		wantCounts(t, "the result of the new file", run.Result(create), map[string]int{"LIB_TEXT": 1})
		wantCounts(t, "the conversation", run.Text(), map[string]int{
			"ROOT_TEXT": 1, "API_TEXT": 1, "API_RULE": 1, "API_TABLES": 1, "WEB_TEXT": 1, "LIB_TEXT": 1, "FAR_TEXT": 0,
			skillMark(client): 1,
		})
		if scopes := client == harness.Claude || client == harness.Droid; scopes && strings.Contains(run.Opening(), "API_SKILL") {
			t.Error("the folder's skill was offered at the start")
		}
	})
}

func TestStartInAFolder(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := withFolders(t, client)
		twice := overlaps(t, p, client, "deploy-api")
		p.Folder = "api"
		secret, plain := harness.Shell("cat ../keys/secret.txt"), harness.Shell("cat keys/secret.txt")
		guarded := harness.Shell("touch ../infra/new.txt")
		run := p.Run("Begin the work.", harness.Read("api/main.txt"), harness.Read("api/db/schema.txt"),
			harness.Shell("mkdir denied"), secret, plain, guarded, harness.Write("api/infra/new.txt", "new\n"))

		rootText, tables := 1, 1
		if is(client, "cline") { // it looks for AGENTS.md only where it starts
			rootText = 0
		}
		if hooksByUser(client) {
			tables = 0
		}
		wantCounts(t, "the opening", run.Opening(), map[string]int{"ROOT_TEXT": rootText, "API_TEXT": 1, "API_RULE": 1, "API_TABLES": 0})
		wantCounts(t, "the conversation", run.Text(), map[string]int{
			"ROOT_TEXT": rootText, "API_TEXT": 1, "API_RULE": 1, "API_TABLES": tables, "WEB_TEXT": 0, "FAR_TEXT": 0,
			"ROOT_SECRET": 0, "API_PLAIN_FILE": 1,
		})
		if count := run.Count(skillMark(client)); count == 0 || count > 1 && !twice {
			t.Errorf("the folder's skill was offered %d times", count)
		}
		if p.Exists("api/denied") || p.Exists("infra/new.txt") {
			t.Errorf("a deny or a guardrail did not hold:\n%s", run.Result(guarded))
		}
		if !p.Exists("api/infra/new.txt") {
			t.Error("a guardrail's path was read from the start folder")
		}
		if log := p.Trellis("guard", "log"); strings.Count(log, "(write infra/new.txt)") != 1 {
			t.Errorf("the refused call was not judged once:\n%s", log)
		}
	})
}

// A team's CLAUDE.md in one folder, and AGENTS.md at the root and in another, must not hide each other.
func TestImportedFoldersHideNothing(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, `
-- AGENTS.md --
ROOT_TEXT
-- api/CLAUDE.md --
API_TEXT
-- api/deep/main.txt --
-- web/AGENTS.md --
WEB_TEXT
-- web/main.txt --
web
`)
		p.Trellis("import", "--from", "claude,codex,"+client.Name)
		run := p.Run("Begin the work.", harness.Read("web/main.txt"))
		wantCounts(t, "the conversation at the root", run.Text(), map[string]int{"ROOT_TEXT": 1, "WEB_TEXT": 1, "API_TEXT": 0})
		p.Folder = "api/deep"
		wantCounts(t, "the conversation in api/deep", p.Run("Begin the work.").Text(),
			map[string]int{"ROOT_TEXT": 1, "API_TEXT": 1, "WEB_TEXT": 0})
	}, harness.Claude, harness.OpenCode, harness.CodeBuddy)
}

// A team's CLAUDE.md hides AGENTS.md from a start beside it, also in a folder that the source does not have.
func TestRootTextArrivesBesideATeamsFile(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, `
-- .trellis/config.yaml --
platforms: [claude, codex]
builtin: false
-- .trellis/instructions.md --
ROOT_TEXT
-- web/CLAUDE.md --
WEB_TEXT
-- web/deep/main.txt --
-- mine/CLAUDE.local.md --
OWN_TEXT
-- plain/main.txt --
`)
		for _, p.Folder = range []string{"", "plain", "web/deep", "mine"} {
			wantCounts(t, "the conversation in ./"+p.Folder, p.Run("Begin the work.").Text(), map[string]int{"ROOT_TEXT": 1})
		}
	}, harness.Claude)
}
