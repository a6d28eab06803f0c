package workflowmd_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

var (
	onClaude      = workflowmd.Audience{Platform: "claude", Title: "Claude Code"}
	onCodex       = workflowmd.Audience{Platform: "codex", Title: "Codex"}
	onCodexInline = workflowmd.Audience{Platform: "codex", Title: "Codex", Inline: true}
)

// workflowText joins lines, in which three apostrophes stand for a fence.
func workflowText(lines ...string) string {
	return strings.ReplaceAll(strings.Join(lines, "\n"), "'''", "```")
}

func parseWorkflow(t *testing.T, lines ...string) *workflowmd.Workflow {
	t.Helper()
	w, problems := workflowmd.Parse(workflowText(lines...))
	if problems != nil {
		t.Fatal(problems)
	}
	return w
}

func TestWorkflowStateForStatus(t *testing.T) {
	w := parseWorkflow(t,
		"[workflow-state:planning]", "first", "[/workflow-state:planning]",
		"[workflow-state:planning]", "plan", "[/workflow-state:planning]",
		"[workflow-state:planning-inline]", "plan inline", "[/workflow-state:planning-inline]",
		"  [Workflow-State: In-Review]  ", "review", "[Codex]", "on codex", "[/Codex]", "[/workflow-state:in_review]",
		"[workflow-state:待审核]等待[/workflow-state:待审核]",
		"[Codex]", "[workflow-state:blocked]", "codex only", "[/workflow-state:blocked]", "[/Codex]",
		"[workflow-state:planning] is the tag to use.",
		"- '''md", "  [workflow-state:planning]", "  a sample", "  [/workflow-state:planning]", "  '''",
		"~~~~", "~~~", "[workflow-state:planning]", "a nested sample", "[/workflow-state:planning]", "~~~", "~~~~",
		"<!--", "[workflow-state:planning]", "retired", "[/workflow-state:planning]", "-->",
	)
	for _, c := range []struct {
		status   string
		audience workflowmd.Audience
		want     string
	}{
		{"planning", onClaude, "plan"},
		{"planning", onCodex, "plan"},
		{"planning", onCodexInline, "plan inline"},
		{"in_review", onClaude, "review"},
		{"In Review", onCodexInline, "review\non codex"},
		{"待审核", onClaude, "等待"},
		{"blocked", onCodex, "codex only"},
		{"blocked", onClaude, ""},
		{"done", onClaude, ""},
	} {
		state, found := w.State(c.status, c.audience)
		if got := state.Body.For(c.audience); got != c.want || found != (c.want != "") {
			t.Errorf("%s on %v: got %q (found: %t), want %q", c.status, c.audience, got, found, c.want)
		}
	}
}

func TestWorkflowSections(t *testing.T) {
	w := parseWorkflow(t,
		"## About", "### Task System", "commands", "### Other", "unsent",
		"## Phase Index", "### Phase 2: Build", "", "[workflow-state:busy]", "go", "[/workflow-state:busy]", "", "outline",
		"## Planning", "#### 1A.1 Ask", "[TODO]", "'''sh", "## not a heading", "'''", "### Aside", "kept",
		"#### 1B.1: Guess", "[Claude Code, codex-sub-agent]", "delegate", "[/Claude Code, codex-sub-agent]",
		"[inline]", "do it", "[/inline]", "---", "after the rule",
		"## Phase 2：构建", "#### Node.js tips", "####\u00a02.1\u00a0Code",
		"## Phase Notes", "## Phases",
	)
	var outline []string
	for _, phase := range w.Phases {
		outline = append(outline, "phase "+phase.ID)
		for _, step := range phase.Steps {
			outline = append(outline, step.ID+"="+step.Title)
		}
	}
	if want := []string{"phase 1A", "1A.1=Ask", "1B.1=Guess", "phase 2", "2.1=Code"}; !slices.Equal(outline, want) {
		t.Fatalf("got %q, want %q", outline, want)
	}
	ask, guess := w.Phases[0].Steps[0].Text, w.Phases[0].Steps[1].Text
	for _, c := range [][2]string{
		{w.Index.For(onClaude), "## Phase Index\n### Phase 2: Build\n\noutline"},
		{w.Guides[0].For(onClaude), "### Task System\ncommands"},
		{w.States[0].Phase, "2"},
		{ask.For(onClaude), "#### 1A.1 Ask\n[TODO]\n```sh\n## not a heading\n```\n### Aside\nkept"},
		{guess.For(onClaude), "#### 1B.1: Guess\ndelegate"},
		{guess.For(onCodex), "#### 1B.1: Guess\ndelegate"},
		{guess.For(onCodexInline), "#### 1B.1: Guess\ndo it"},
		{guess.For(workflowmd.Audience{}), "#### 1B.1: Guess\n[Claude Code, codex-sub-agent]\ndelegate\n[/Claude Code, codex-sub-agent]\n[inline]\ndo it\n[/inline]"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func workflowFindings(source string) []string {
	project, problems := spec.Load(fstest.MapFS{trellisdir.Workflow: {Data: []byte(source)}, ".claude/skills/trellis-by-hand/SKILL.md": {}})
	problems.Add(project.Workflow.CheckPlatforms(map[string]string{"claude": "Claude Code", "codex": "Codex", "kilo": "Kilo"})...)
	var findings []string
	for _, d := range problems.Sorted() {
		if d.FailsValidation {
			d.Severity = "misleading"
		}
		findings = append(findings, fmt.Sprintf("%d %s: %s; %s", d.Line, d.Severity, d.Message, d.Hint))
	}
	return findings
}

func TestWorkflowChecks(t *testing.T) {
	for name, c := range map[string]struct{ lines, want []string }{
		"unclosed state": {
			[]string{"[workflow-state:a]", "x", "[workflow-state:b]", "y", "[/workflow-state:c]", "[/workflow-state:d]"},
			[]string{"2 error: this state block is never closed; end it with the line [/workflow-state:a]", "4 error: this state", "7 error: this closes no state"},
		},
		"unclosed fence":    {[]string{"~~~~", "~~~"}, []string{"2 error: this code fence is never closed"}},
		"unclosed comment":  {[]string{"<!-- later"}, []string{"2 error: this comment is never closed"}},
		"unclosed platform": {[]string{"[TODO]", "[Claude Code]", "x"}, []string{"3 error: this platform block is never closed; end it with the line [/Claude Code]"}},
		"nested platforms":  {[]string{"[a]", "[Codex]", "[/Codex]", "[/a]"}, []string{"5 error: this closes no platform block"}},
		"unknown platforms": {
			[]string{"[Emacs]", "[/Emacs]", "[Codex, Clade]", "[/Codex, Clade]", "[Codex, ZCode, Kimi]", "[/Codex, ZCode, Kimi]"},
			[]string{"2 warning: this block names no known platform", `4 warning: unknown platform "clade"; did you mean "claude"?`},
		},
		"bad state name": {[]string{"[workflow-state:a,b]", "[/workflow-state:a,b]"}, []string{"2 error: a state's name must be one status"}},
		"long state":     {[]string{"[workflow-state:a]", strings.Repeat("x", 9001), "[/workflow-state:a]"}, []string{"2 error: this state block is over"}},
		"bad step id":    {[]string{"## Phase 1", "#### 1..2 X"}, []string{"3 error: a phase or a step is numbered"}},
		"repeats": {
			[]string{"[workflow-state:a]x[/workflow-state:a]", "[workflow-state:A]y[/workflow-state:A]", "## Phase 1", "#### 1.1 X", "#### 1.1 Y"},
			[]string{`3 warning: state "A" is also defined on line 2`, `6 warning: step "1.1" is also defined on line 5`},
		},
		"out of step": {
			[]string{"### Phase 1", "- 1.1 A", "- 1.2 B", "### Phase 2", "### Phase 3", "## Phase 1", "#### 1.1 A", "#### 1.3 C", "## Phase 2", "#### 2.1 D", "## Phase 4"},
			[]string{"4 misleading: the Phase Index lists step 1.2", "6 misleading: the Phase Index lists phase 3", "9 misleading: step 1.3 is not in", "12 misleading: phase 4 is not in"},
		},
		"index alone": {[]string{"### Phase 1: Plan", "### Phase 2: Execute"}, nil},
		"branches":    {[]string{"### Phase 1", "- 1A.1 A", "- 1B.1 B", "## Phase 1", "#### 1A.1 A", "#### 1B.1 B"}, nil},
		"routes": {
			[]string{"### Skill Routing", "| Intent | Skill |", "| --- | --- |", "| a | trellis-chek |", "| b | Use `trellis-implement`, then `/trellis:finish-work` |",
				"| c | ask the user |", "| 写测试 | test-plan |", "| d | trellis-test-plan |", "| e | trellis-by-hand |", "| f | plugin:tdd |", "| g | the client's review |"},
			[]string{`5 misleading: this routes to "trellis-chek", but the source has no such skill; did you mean "trellis-check"?`,
				`8 misleading: this routes to "test-plan"`, "9 misleading: this routes", "10 warning: this routes"},
		},
	} {
		got := workflowFindings("## Phase Index\n" + workflowText(c.lines...))
		if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(c.want, "\n"))
		}
	}
}

func defaultWorkflowText(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("../../../spec/builtin/workflow.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestDefaultWorkflowIsCleanAndShort(t *testing.T) {
	source := defaultWorkflowText(t)
	for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"), strings.ReplaceAll(source, "\n", "\r")} {
		if findings := workflowFindings(saved); findings != nil {
			t.Error(strings.Join(findings, "\n"))
		}
	}
	w := parseWorkflow(t, source)
	for _, status := range []string{"no_task", "stale_session", "task_error", "planning", "in_progress", "in_progress-inline", "completed"} {
		state, _ := w.State(status, onClaude)
		if size := len(state.Body.For(onClaude)); size == 0 || size > 220 {
			t.Errorf("the %s block has %d bytes", status, size)
		}
	}
}

func TestContextPreludeFitsTheAgentsTools(t *testing.T) {
	agent := &spec.Agent{Context: "test.jsonl"}
	if got := prompt.ContextPrelude(agent, "go tool trellis-gen"); !strings.Contains(got, "`go tool trellis-gen context agent test`") {
		t.Errorf("an agent with a shell is told %q", got)
	}
	agent.Tools = spec.ToolLimit{Listed: true, Allow: []spec.Tool{{Name: "Read"}}}
	if got := prompt.ContextPrelude(agent, "trellis-gen"); strings.Contains(got, "trellis-gen") || !strings.Contains(got, "`test.jsonl`, then its `prd.md`") {
		t.Errorf("an agent with no shell is told %q", got)
	}
}

func FuzzWorkflow(f *testing.F) {
	f.Add(defaultWorkflowText(f))
	f.Add("[A]\n[workflow-state:x]\n[/A]\n[/workflow-state:x]\n## Phase 1\n#### 1.1\n---\n### Skill Routing\n|Skill|\n||\n|`a`|b|")
	f.Add("[workflow-state:]x[/workflow-state:]\n[,]\n[/-]\n- ```\n<!--")
	f.Fuzz(func(t *testing.T, source string) {
		project, problems := spec.Load(fstest.MapFS{trellisdir.Workflow: {Data: []byte(source)}, trellisdir.Config: {Data: []byte("builtin: false")}})
		problems.Add(project.Workflow.CheckPlatforms(map[string]string{"codex": "Codex"})...)
		for _, d := range problems {
			if d.Severity == schemas.Error && (d.Line < 1 || d.Line > len(source)+1) {
				t.Errorf("a finding outside the file: %v", d)
			}
		}
		for _, phase := range project.Workflow.Phases {
			for _, step := range phase.Steps {
				if text := step.Text.For(workflowmd.Audience{}); !strings.Contains(phase.Text.For(workflowmd.Audience{}), text) {
					t.Errorf("step %q is not part of its phase", text)
				}
			}
		}
	})
}
