package session

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// project returns an empty project, with no conversation in the environment.
func project(t *testing.T) string {
	t.Setenv(Variable, "")
	catalog := platforms.Open(nil)
	for _, name := range catalog.Names() {
		table := platform(t, name).Session
		for _, variable := range slices.Concat(table.Variables, table.Occasional) {
			t.Setenv(variable, "")
		}
	}
	return t.TempDir()
}

func platform(t *testing.T, name string) *platforms.Platform {
	p, err := platforms.Open(nil).Get(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// fire sends the event before a command line, or without one, a session's start
// and first prompt.
func fire(t *testing.T, root, client, id, line string) {
	t.Helper()
	names := []hook.Name{hook.SessionStart, hook.UserPromptSubmit}
	event := &hook.Event{Platform: platform(t, client), Root: root, Session: id}
	if line != "" {
		names, event.Tool = []hook.Name{hook.PreToolUse}, &hook.ToolCall{Name: "Bash", Command: line}
	}
	for _, event.Name = range names {
		if reply, err := Handler.Handle(event); err != nil || reply.Context+reply.Deny != "" {
			t.Fatalf("the handler answered %v, %v", reply, err)
		}
	}
}

func expect(t *testing.T, root string, want Key, args ...string) {
	t.Helper()
	if got := ForCommand(root, args); got != want {
		t.Errorf("%q ran as %q, want %q", args, got, want)
	}
}

func TestHookAndShellAgreeInEveryClient(t *testing.T) {
	for _, name := range platforms.Open(nil).Names() {
		t.Run(name, func(t *testing.T) {
			root := project(t)
			fire(t, root, name, "one", "trellis-gen task start a")
			fire(t, root, name, "two", "trellis-gen task start b")
			for id, task := range map[string]string{"one": "a", "two": "b"} {
				if variables := platform(t, name).Session.Variables; len(variables) > 0 {
					t.Setenv(variables[0], id)
				}
				expect(t, root, ForHook(name, id), "task", "start", task)
			}
		})
	}
}

func TestTicketFollowsTheShellsReading(t *testing.T) {
	for line, args := range map[string][]string{
		`trellis-gen task create "fix(auth): it's slow; very" -d x`: {"task", "create", "fix(auth): it's slow; very", "-d", "x"},
		`cd src && go tool trellis-gen runtime task current 2>&1`:   {"runtime", "task", "current"},
		`d=$(./bin/trellis-gen -C .. task start "$name")`:           {"-C", "..", "task", "start", "login"},
		`bash -lc 'trellis journal --title="a b"'`:                  {"journal", "--title=a b"},
		"trellis-gen context \\\n --mode record | head":             {"context", "--mode", "record"},
		`& C:\tools\trellis-gen.exe task finish`:                    {"task", "finish"},
	} {
		root := project(t)
		fire(t, root, "cursor", "A", line)
		expect(t, root, "cursor_A", args...)
		expect(t, root, Terminal, args...)
	}
}

func TestTicketIsOnlyForItsCommand(t *testing.T) {
	root := project(t)
	fire(t, root, "cursor", "A", "false && trellis-gen task create one")
	expect(t, root, Terminal, "task", "create", "two")
	expect(t, root, Terminal, "task", "finish")
	t.Setenv("CLAUDE_CODE_SESSION_ID", "C")
	expect(t, root, "claude_C", "task", "create", "one")
	t.Setenv("CLAUDE_CODE_SESSION_ID", "")
	fire(t, root, "cursor", "A", "")
	expect(t, root, Terminal, "task", "create", "one")
}

func TestEqualCommandsEachGetATicket(t *testing.T) {
	root := project(t)
	fire(t, root, "cursor", "A", "trellis-gen task start a")
	fire(t, root, "cursor", "B", "trellis-gen task start a")
	got := []Key{ForCommand(root, []string{"task", "start", "a"}), ForCommand(root, []string{"task", "start", "a"})}
	if slices.Sort(got); !slices.Equal(got, []Key{"cursor_A", "cursor_B"}) {
		t.Errorf("they ran as %q", got)
	}
}

func TestLikeliestTicket(t *testing.T) {
	call, ownAncestors, now := []string{"task", "finish"}, []int{30, 20, 10}, time.Now()
	at := func(age time.Duration, client int) ticket {
		return ticket{Words: call, Issued: now.Add(-age), Ancestors: []int{client, 10}}
	}
	for name, c := range map[string]struct {
		tickets []ticket
		want    int
	}{
		"the same client process":       {[]ticket{at(time.Minute, 20), at(0, 21)}, 0},
		"not one that awaits approval":  {[]ticket{at(time.Minute, 20), at(0, 20)}, 1},
		"the first of two just started": {[]ticket{at(time.Minute, 20), at(time.Second, 20), at(0, 20)}, 1},
	} {
		if got := bestTicket(c.tickets, call, ownAncestors); got != c.want {
			t.Errorf("%s: got ticket %d, want %d", name, got, c.want)
		}
	}
}

func TestInnerClientKeepsItsOwnKey(t *testing.T) {
	root := project(t)
	t.Setenv("CLAUDE_CODE_SESSION_ID", "outer")
	fire(t, root, "claude", "outer", "")
	fire(t, root, "gemini", "inner", "trellis-gen task finish")
	expect(t, root, "gemini_inner", "task", "finish")

	t.Setenv("CODEX_SESSION_ID", "inner")
	if key := ForCommand(root, nil); key == "claude_outer" {
		t.Error("with no word from a hook, the inner client took the outer one's key")
	}
	fire(t, root, "codex", "inner", "")
	expect(t, root, "codex_inner")
}

func TestTicketTracesASubagentToItsConversation(t *testing.T) {
	root := project(t)
	fire(t, root, "copilot", "parent", "trellis-gen context agent check")
	t.Setenv("COPILOT_AGENT_SESSION_ID", "child")
	expect(t, root, "copilot_parent", "context", "agent", "check")
}

func TestOtherCommandsLeaveNothing(t *testing.T) {
	root := project(t)
	fire(t, root, "gemini", "A", "go-task task build && trellis-gen generate")
	if files, _ := os.ReadDir(filepath.Join(root, ticketDir)); len(files) > 0 {
		t.Errorf("the hook wrote %v", files)
	}
}

func FuzzKeysAreDistinctFileNames(f *testing.F) {
	f.Add("窗口一1", "窗口二1")
	f.Add("../a", "a")
	f.Add(strings.Repeat("x", 200)+"1", strings.Repeat("x", 200)+"2")
	f.Fuzz(func(t *testing.T, a, b string) {
		name := sanitize(a)
		if a != "" && (name != filepath.Base(name) || name[0] == '.' || len(name) > 200) {
			t.Errorf("%q gives %q", a, name)
		}
		if a != b && name == sanitize(b) && name != a && name != b {
			t.Errorf("%q and %q share %q", a, b, name)
		}
		ownCalls(a, b)
	})
}
