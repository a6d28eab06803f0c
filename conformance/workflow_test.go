//go:build conformance && linux

package conformance

import (
	"html"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const workflowSource = `
-- .trellis/agents/tester.md --
---
description: Writes tests.
context: test.jsonl
---
Write tests.
-- docs/testing.md --
MANIFEST-ENTRY-7731
`

const workflowBlockedState = "\n[workflow-state:blocked]\nBLOCKED-REMINDER-5520\n[/workflow-state:blocked]\n"

// expectWorkflowState checks the reminder that came with a run's prompt, which
// is the last one: a resumed conversation holds the earlier ones too.
func expectWorkflowState(t *testing.T, run *harness.Conversation, header, advice string) {
	t.Helper()
	blocks := regexp.MustCompile(`(?s)<workflow-state>\n(.*?)</workflow-state>`).FindAllStringSubmatch(html.UnescapeString(run.Opening()), -1)
	if len(blocks) == 0 {
		t.Fatalf("no reminder reached the model; want %q", header)
	}
	if got := blocks[len(blocks)-1][1]; !strings.HasPrefix(got, header+"\n") || !strings.Contains(got, advice) {
		t.Errorf("the reminder is %q, want %q and %q", got, header, advice)
	}
}

func TestWorkflowFollowsEachConversation(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, workflowSource)
		p.Trellis("init", "--platforms", "all", "--user", "ann")
		p.WriteFile(".trellis/workflow.md", p.ReadFile(".trellis/workflow.md")+workflowBlockedState)
		taskFolder := regexp.MustCompile(`\.trellis/tasks/[\w-]+`)

		create := harness.Shell("trellis-gen task create Alpha")
		run := p.Run("Add exports.", create)
		expectWorkflowState(t, run, "Status: no_task", "Larger work needs a task")
		for _, part := range []string{"## Phase Index", "#### 3.5 Record and archive", "Developer: ann"} {
			if n := strings.Count(run.Opening(), part); n != 1 {
				t.Errorf("a new conversation got %q %d times", part, n)
			}
		}
		alpha := taskFolder.FindString(run.Result(create))
		p.WriteFile(path.Join(alpha, "prd.md"), "REQUIREMENTS-4410\n")
		p.Trellis("task", "add-context", alpha, "test", "docs/testing.md")

		steps, tester := []*harness.Step{harness.Shell("trellis-gen task start alpha")}, harness.Agent("tester")
		// Where no hook can give an agent its context, its prompt tells it to run this.
		const load = "trellis-gen context agent test"
		loading, loadsItself := harness.Shell(load), is(client, "qwen")
		if loadsItself {
			tester = harness.Agent("tester", loading)
		}
		canDelegate := client != harness.Droid // it starts no sub-agent without a login
		if canDelegate {
			steps = append(steps, tester)
		}
		run = p.Resume("Go ahead.", steps...)
		expectWorkflowState(t, run, "Task: alpha (planning)", "change no code yet")
		if canDelegate {
			told := run.Agent(tester).Opening()
			if loadsItself {
				if !strings.Contains(told, load) || strings.Contains(told, "REQUIREMENTS-4410") {
					t.Errorf("the sub-agent should be told only how to load its context:\n%s", told)
				}
				told = run.Agent(tester).Result(loading)
			}
			before, after, _ := strings.Cut(told, "REQUIREMENTS-4410")
			if strings.Count(before, "MANIFEST-ENTRY-7731") != 1 || after == "" || strings.Contains(after, "REQUIREMENTS-4410") {
				t.Errorf("the sub-agent did not get its manifest and then the PRD, once each:\n%s", told)
			}
		}

		current := harness.Shell("trellis-gen task current")
		run = p.Resume("And now?", current)
		expectWorkflowState(t, run, "Task: alpha (in_progress)", "Never skip the check")

		create = harness.Shell("trellis-gen task create Beta")
		second := p.Run("Add imports.", create)
		expectWorkflowState(t, second, "Status: no_task", "Larger work needs a task")
		record := path.Join(taskFolder.FindString(second.Result(create)), "task.json")
		p.WriteFile(record, strings.Replace(p.ReadFile(record), `"planning"`, `"blocked"`, 1))
		expectWorkflowState(t, p.Resume("Any news?"), "Task: beta (blocked)", "BLOCKED-REMINDER-5520")

		// The second conversation's task has not displaced the first one's.
		pointers := p.Exec("sh", "-c", "cat .trellis/.runtime/sessions/*.json")
		if !strings.Contains(run.Result(current), alpha) || strings.Count(pointers, alpha) != 1 {
			t.Errorf("the first conversation lost its task; the pointers are:\n%s", pointers)
		}
	}, append(harness.Clients(), harness.CodexScripted)...)
}
