package workflow

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

const taskDir = ".trellis/tasks/03-04-export"

// A project has the default workflow, and one task that is current for the
// conversation "one".
type project struct {
	testing.TB
	root     string
	platform *platforms.Platform
}

func newProject(t testing.TB) project {
	platform, err := platforms.Open(nil).Get("claude")
	if err != nil {
		t.Fatal(err)
	}
	p := project{t, t.TempDir(), platform}
	standard, _ := fs.ReadFile(spec.Builtin().FS, "workflow.md")
	p.write(trellisdir.Workflow, string(standard))
	p.write(trellisdir.Config, "platforms: [claude]\n")
	p.write(taskDir+"/task.json", `{"id": "export", "title": "Export", "status": "in_progress"}`)
	p.write(".trellis/.runtime/sessions/claude_one.json", `{"current_task": "`+taskDir+`"}`)
	return p
}

func (p project) write(name, content string) {
	file := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		p.Fatal(err)
	}
}

func (p project) ask(event hook.Event) string {
	event.Root, event.Platform, event.Session, event.Policy = p.root, p.platform, "one", &policy.Policy{Workflow: true}
	reply, err := Handler.Handle(&event)
	if err != nil {
		p.Fatal(err)
	}
	return reply.Context
}

func (p project) launch(limit int) string {
	return p.ask(hook.Event{Name: hook.SubagentStart, Manifest: "test.jsonl", ContextLimit: limit})
}

// Whatever the sizes and budgets, the PRD is there, the client's limit holds,
// and each file is sent, named or counted.
func TestBudgetsKeepTheRequirementsAndNameTheRest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(sizes ...int) int { return sizes[random.IntN(len(sizes))] }
	for range 80 {
		p := newProject(t)
		total, limit := pick(0, 10, 3000, 131072), pick(0, 3000, 10000)
		p.write(trellisdir.Config, fmt.Sprintf("context_injection: {max_file_bytes: %d, max_total_bytes: %d}", pick(0, 1001, 32768), total))
		names := []string{taskDir + "/prd.md", taskDir + "/design.md", taskDir + "/implement.md"}
		var manifest strings.Builder
		for i := range pick(0, 4, 30) {
			names = append(names, fmt.Sprintf("docs/%d.md", i))
			fmt.Fprintf(&manifest, "{\"file\": \"docs/%d.md\", \"reason\": \"why\"}\n", i)
		}
		for _, name := range names {
			p.write(name, "start of "+name+"\n"+strings.Repeat("中", pick(0, 111, 2500, 10900, 30000)))
		}
		p.write(taskDir+"/test.jsonl", manifest.String())

		got := p.launch(limit)
		if limit > 0 && len(got) > limit || !utf8.ValidString(got) || strings.ContainsRune(got, utf8.RuneError) {
			t.Fatalf("%d bytes under a limit of %d, or a character was cut", len(got), limit)
		}
		if total == 131072 && len(got) > total+maxOmissionsBytes+500 {
			t.Fatalf("%d bytes under a budget of %d", len(got), total)
		}
		if !strings.Contains(got, "start of "+names[0]) || !strings.HasSuffix(got, "</task-context>") {
			t.Fatalf("total %d, limit %d: no PRD in\n%s", total, limit, got)
		}
		accounted := 0
		if end := strings.LastIndex(got, " more, listed in"); end >= 0 {
			accounted, _ = strconv.Atoi(got[strings.LastIndex(got[:end], " ")+1 : end])
		}
		for _, name := range names {
			accounted += strings.Count(got, "start of "+name+"\n") + strings.Count(got, "\n- "+name+": no room")
		}
		if accounted != len(names) {
			t.Fatalf("total %d, limit %d: %d of %d files are accounted for", total, limit, accounted, len(names))
		}
	}
}

func TestHugeFileIsReadOnlyUpToTheCap(t *testing.T) {
	p := newProject(t)
	p.write("big.md", "aa"+strings.Repeat("中", 20000))
	if err := os.Truncate(filepath.Join(p.root, "big.md"), 400<<20); err != nil { // NULs, which would make it binary
		t.Fatal(err)
	}
	p.write(taskDir+"/test.jsonl", `{"file": "big.md"}`)
	if got, want := p.launch(0), "aa"+strings.Repeat("中", 10922)+"\n[Cut short: the file has 419430400 bytes."; !strings.Contains(got, want) {
		t.Errorf("got %d bytes ending in %q", len(got), got[max(len(got)-300, 0):])
	}
}

func TestOpeningFitsEveryLimit(t *testing.T) {
	p := newProject(t)
	whole := p.ask(hook.Event{Name: hook.SessionStart, ContextLimit: 10000})
	if !strings.Contains(whole, "#### 3.5") || strings.Contains(whole, "did not fit") {
		t.Fatalf("the default workflow does not fit in 10,000 bytes:\n%s", whole)
	}
	sawCurrentPhaseAlone := false
	for limit := 1200; limit < len(whole); limit += 150 {
		got := p.ask(hook.Event{Name: hook.SessionStart, ContextLimit: limit})
		if len(got) > limit || !strings.HasSuffix(got, "--platform claude --step <id>`.\n</trellis-workflow>") {
			t.Fatalf("%d bytes under a limit of %d:\n%s", len(got), limit, got)
		}
		if strings.Contains(got, "#### ") && !strings.Contains(got, "### Task System") {
			t.Fatalf("steps came before the index under a limit of %d", limit)
		}
		sawCurrentPhaseAlone = sawCurrentPhaseAlone || strings.Contains(got, "#### 2.3") && !strings.Contains(got, "#### 1.1")
	}
	if !sawCurrentPhaseAlone {
		t.Error("the phase that the task is in never came first")
	}
}

func TestSkipKeywordIsAWholeWord(t *testing.T) {
	for prompt, want := range map[string]bool{
		"no-trellis": true, "Do it, NO-Trellis.": true, "请用no-trellis模式": true, "ユーザーno-trellisで": true,
		"piano-trellis no-trellis": true, "piano-trellis": false, "no-trellis-please": false, "no-trellisé": false, "": false,
	} {
		if got := hasWord(prompt, "no-trellis"); got != want {
			t.Errorf("%q: got %t", prompt, got)
		}
	}
}

func TestPromptNamesItsTask(t *testing.T) {
	for prompt, want := range map[string]string{
		"Active task: .trellis/tasks/01-02-a\nBuild it.": ".trellis/tasks/01-02-a",
		"Hello.\r\n**active task:** `a-b`. Go on":        "a-b",
		"- **Active task**: `01-02-a`, first part":       "01-02-a",
		"## Active task：01-02-a。":                        "01-02-a",
		"Active task: 01-02-my task, first part":         "01-02-my task",
		"Active task: (none)":                            "",
		"Active task:\nBuild it":                         "",
		"Mind the Active task: line":                     "",
	} {
		if got := namedTask(prompt, func(ref string) bool { return ref == "01-02-my task" }); got != want {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}

func BenchmarkHandler(b *testing.B) {
	p := newProject(b)
	p.write(taskDir+"/prd.md", "# Export\n")
	for i := range 2000 {
		p.write(fmt.Sprintf(".trellis/tasks/01-01-t%d/task.json", i), `{"status": "planning"}`)
	}
	for _, name := range []hook.Name{hook.UserPromptSubmit, hook.SubagentStart, hook.SessionStart} {
		b.Run(string(name), func(b *testing.B) {
			for b.Loop() {
				p.ask(hook.Event{Name: name, Manifest: "test.jsonl"})
			}
		})
	}
}
