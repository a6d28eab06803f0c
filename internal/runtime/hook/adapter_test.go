package hook

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// project makes a project with a policy and more files, given as name and content.
func project(t testing.TB, compiled policy.Policy, files ...string) string {
	t.Helper()
	root := t.TempDir()
	files = append([]string{trellisdir.Config, "platforms: all\n", trellisdir.Policy, string(compiled.Marshal())}, files...)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(root, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(files[i+1]), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// TestMain keeps the client that may be running these tests out of them.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_PROJECT_DIR") || strings.HasPrefix(name, "TRELLIS_") {
			os.Unsetenv(name)
		}
	}
	m.Run()
}

func send(t testing.TB, dir, platform string, event Name, payload string, handlers ...Handler) Output {
	t.Helper()
	out, err := Run(Call{Platform: platform, Event: event, Stdin: strings.NewReader(payload), Dir: dir, Handlers: handlers})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func replying(reply Reply) Handler {
	return Handler{Name: "test", Handle: func(*Event) (Reply, error) { return reply, nil }}
}

// seen returns the event that handlers get for a payload, or nil.
func seen(t testing.TB, dir, platform string, event Name, payload string) (got *Event) {
	t.Helper()
	send(t, dir, platform, event, payload, Handler{Handle: func(e *Event) (Reply, error) { got = e; return Reply{}, nil }})
	return got
}

func denying(platform string, rules ...string) policy.Policy {
	return policy.Policy{Platforms: map[string]policy.PlatformPolicy{platform: {Rules: policy.Rules{Deny: rules}}}}
}

func bash(command string) string {
	return encode(object{"tool_name": "Bash", "tool_input": object{"command": command}})
}

func refuses(out Output) bool { return strings.Contains(out.Stdout, `"deny"`) || out.Exit == 2 }

func TestRepliesTakeEachClientsShape(t *testing.T) {
	root := project(t, policy.Policy{})
	context, deny, ask := Reply{Context: `a "$text" <b>`}, Reply{Deny: "no"}, Reply{Ask: "sure?"}
	for _, c := range []struct {
		platform string
		event    Name
		reply    Reply
		want     Output
	}{
		{"claude", SessionStart, context, Output{Stdout: `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"a \"$text\" <b>"}}`}},
		{"claude", PreToolUse, ask,
			Output{Stdout: `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"sure?"}}`}},
		{"claude", Stop, deny, Output{Stdout: `{"decision":"block","reason":"no"}`}},
		{"claude", PreToolUse, Reply{}, Output{}},
		{"cursor", PreToolUse, Reply{}, Output{Stdout: `{}`}},
		{"cursor", Stop, deny, Output{Stdout: `{"followup_message":"no"}`}},
		{"gemini", PreToolUse, deny, Output{Stdout: `{"decision":"deny","reason":"no"}`}},
		{"gemini", PreToolUse, ask, Output{Stdout: `{"decision":"deny","reason":"sure? Gemini CLI cannot ask from a hook, so leave this to the user."}`}},
		{"gemini", PostToolUse, deny, Output{Stdout: `{"hookSpecificOutput":{"additionalContext":"no"}}`}},
		{"kiro", UserPromptSubmit, context, Output{Stdout: `a "$text" <b>`}},
		{"kiro", PreToolUse, deny, Output{Stderr: "no\n", Exit: 2}},
		{"antigravity", PreToolUse, Reply{}, Output{}},
		{"antigravity", PreToolUse, ask, Output{Stdout: `{"decision":"force_ask","reason":"sure?"}`}},
		{"antigravity", Stop, deny, Output{Stdout: `{"decision":"continue","reason":"no"}`}},
		{"devin", PreToolUse, deny, Output{Stdout: `{"decision":"block","reason":"no"}`}},
	} {
		got := send(t, root, c.platform, c.event, bash("ls"), replying(c.reply))
		if got.Stdout = strings.TrimSuffix(got.Stdout, "\n"); got != c.want {
			t.Errorf("%s %s: got %+v, want %+v", c.platform, c.event, got, c.want)
		}
	}
}

func TestRewrittenInputGoesBackToTheClientsKeys(t *testing.T) {
	root := project(t, policy.Policy{})
	reply := replying(Reply{Input: object{"file_path": "/b", "old_string": "x", "new_string": "z"}})
	out := send(t, root, "droid", PreToolUse, `{"tool_name":"Edit","tool_input":{"file_path":"/a","old_str":"x","new_str":"y"}}`, reply)
	if want := `"updatedInput":{"file_path":"/b","new_str":"z","old_str":"x"}`; !strings.Contains(out.Stdout, want) {
		t.Errorf("got %s, want %s", out.Stdout, want)
	}
	if out := send(t, root, "codex", PreToolUse, bash("ls"), replying(Reply{Input: object{"command": "ls -l"}})); !refuses(out) ||
		!strings.Contains(out.Stdout, "ls -l") {
		t.Errorf("a client that cannot rewrite ran the original call: %+v", out)
	}
}

func TestSubagentContextGoesIntoTheLaunchOnce(t *testing.T) {
	root := project(t, policy.Policy{Agents: []policy.AgentPolicy{{Name: "tester", Context: "test.jsonl"}}})
	manifest := Handler{Handle: func(e *Event) (Reply, error) { return Reply{Context: e.Manifest}, nil }}
	launch := func(tool, prompt string) string {
		payload := encode(object{"tool_name": tool, "tool_input": object{"agent_name": "tester", "prompt": prompt}})
		return send(t, root, "gemini", SubagentStart, payload, manifest).Stdout
	}
	if got, want := launch("invoke_agent", "Go."),
		`{"hookSpecificOutput":{"tool_input":{"agent_name":"tester","prompt":"test.jsonl\n\nGo."}}}`+"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := launch("invoke_agent", "test.jsonl\n\nGo.") + launch("read_file", "Go."); got != "" {
		t.Errorf("got %s, want nothing", got)
	}
	got := send(t, root, "codex", SubagentStart, `{"agent_id":"1","agent_type":"tester"}`, manifest).Stdout
	if !strings.Contains(got, `"additionalContext":"test.jsonl"`) {
		t.Errorf("got %s", got)
	}
}

func TestConversationEventsFireOnlyForTheConversation(t *testing.T) {
	root := project(t, policy.Policy{})
	child := `{"session_id":"child","agent_id":"child","agent_type":"helper","parent_agent_id":"main","tool_name":"Bash"}`
	if seen(t, root, "copilot", Stop, child) != nil || seen(t, root, "copilot", UserPromptSubmit, child) != nil {
		t.Error("a sub-agent's stop or prompt reached the handlers")
	}
	if e := seen(t, root, "copilot", PreToolUse, child); e.Session != "main" || e.Agent != "helper" {
		t.Errorf("got session %q and agent %q", e.Session, e.Agent)
	}
	if e := seen(t, root, "codebuddy", Stop, `{"agent_type":"cli","stop_hook_active":true}`); e.Agent != "" || !e.Repeated {
		t.Errorf("got %+v", e)
	}
	if e := seen(t, root, "gemini", UserPromptSubmit, `{"prompt":"<hook_context>ours</hook_context>\n\ntheirs"}`); e.Prompt != "theirs" {
		t.Errorf("got the prompt %q", e.Prompt)
	}
	if seen(t, root, "codebuddy", PreToolUse, `{"tool_name":"DeferExecuteTool"}`) != nil {
		t.Error("a wrapper reached the handlers")
	}
	if seen(t, root, "antigravity", UserPromptSubmit, `{"invocationNum":0}`) == nil ||
		seen(t, root, "antigravity", UserPromptSubmit, `{"invocationNum":1}`) != nil {
		t.Error("only a turn's first model call is a prompt")
	}
}

func TestBorrowedEntryStandsDownOnlyForAHostWithItsOwn(t *testing.T) {
	const claude = `{"session_id":"s","cwd":"/","transcript_path":"t"}`
	for host, c := range map[string]struct{ file, payload string }{
		"cursor":  {".cursor/hooks.json", `{"conversation_id":"s","cursor_version":"3.1"}`},
		"copilot": {".github/hooks/trellis.json", `{"session_id":"s","timestamp":"noon","cwd":"/"}`},
		"devin":   {".devin/hooks.v1.json", `{"session_id":"s"}`},
	} {
		both := project(t, policy.Policy{}, c.file, `"trellis-gen `+callback.Marker(host)+`SessionStart"`)
		t.Setenv("DEVIN_PROJECT_DIR", both)
		t.Setenv("CURSOR_VERSION", "3.1")
		t.Setenv("COPILOT_CLI", "1")
		if seen(t, both, "claude", SessionStart, c.payload) != nil {
			t.Errorf("%s ran the handlers twice", host)
		}
		if seen(t, both, "claude", SessionStart, claude) == nil {
			t.Errorf("Claude stood down inside %s's environment", host)
		}
		alone := project(t, policy.Policy{}, c.file, `"a hook of the team's"`)
		if e := seen(t, alone, "claude", SessionStart, c.payload); e == nil || e.Platform.Name != host || e.Session != "s" {
			t.Errorf("%s, with no entry of its own, got %+v", host, e)
		}
	}
}

func TestContextFitsTheClientsLimit(t *testing.T) {
	root := project(t, policy.Policy{})
	left := 0
	second := Handler{Handle: func(e *Event) (Reply, error) {
		left = e.ContextLimit
		return Reply{Context: strings.Repeat("é", 9000)}, nil
	}}
	out := send(t, root, "claude", SessionStart, `{}`, replying(Reply{Context: "12345678"}), second)
	context, _ := Lookup(decodeObject(out.Stdout), "hookSpecificOutput", "additionalContext").(string)
	if left != 9990 || len(context) > 10000 || !strings.Contains(context, "é\n[cut to fit") {
		t.Errorf("the second handler was offered %d bytes, and the client got %d", left, len(context))
	}
}

func TestSilencingLeavesEnforcementOn(t *testing.T) {
	t.Setenv("TRELLIS_HOOKS", "0")
	root := project(t, denying("codex", "Bash(rm:*)"))
	if out := send(t, root, "codex", SessionStart, `{}`, replying(Reply{Context: "hello"})); out != (Output{}) {
		t.Errorf("got %+v", out)
	}
	if !refuses(send(t, root, "codex", PreToolUse, bash("rm x"), Permissions())) {
		t.Error("a deny was silenced")
	}
}

func TestOnlyAnEnforcingHandlerFailsClosed(t *testing.T) {
	root := project(t, policy.Policy{})
	for _, handle := range []func(*Event) (Reply, error){
		func(*Event) (Reply, error) { return Reply{}, errors.New("broken") },
		func(*Event) (Reply, error) { panic("broken") },
	} {
		for _, c := range []struct {
			enforcing bool
			event     Name
			payload   string
			blocks    bool
		}{
			{false, PreToolUse, bash("ls"), false},
			{true, PreToolUse, bash("ls"), true},
			{true, UserPromptSubmit, `{}`, false},
			{true, Stop, `{}`, true},
			{true, Stop, `{"stop_hook_active":true}`, false},
		} {
			out := send(t, root, "claude", c.event, c.payload, Handler{Enforcing: c.enforcing, Handle: handle})
			if strings.Contains(out.Stdout, "broken") != c.blocks || strings.Contains(out.Stderr, "broken") == c.blocks || out.Exit != 0 {
				t.Errorf("%+v: got %+v", c, out)
			}
		}
	}
	hang := Handler{Handle: func(*Event) (Reply, error) { <-t.Context().Done(); return Reply{}, nil }}
	if _, err := hang.call(&Event{}, time.Now()); err == nil {
		t.Error("a handler that hangs did not fail")
	}
}

func TestUnreadablePayloadBlocksOnlyWhereRulesExist(t *testing.T) {
	strict := project(t, denying("codex", "Bash(rm:*)"))
	lenient := project(t, policy.Policy{Platforms: map[string]policy.PlatformPolicy{"codex": {Limits: true}}})
	for _, payload := range []string{"", "{", "[]", "null", "{}", "\x00\xff", strings.Repeat("[", 20000),
		`{"tool_name":"apply_patch","tool_input":{"command":"x"}}`, `{"tool_name":"Bash","tool_input":{"command":["rm","x"]}}`} {
		if !refuses(send(t, strict, "codex", PreToolUse, payload, Permissions(), AgentLimits(nil))) {
			t.Errorf("%.40q got past the rules", payload)
		}
		if out := send(t, lenient, "codex", PreToolUse, payload, Permissions(), AgentLimits(nil)); out.Stdout != "" {
			t.Errorf("%.40q blocked the main conversation: %s", payload, out.Stdout)
		}
		if out := send(t, strict, "codex", SessionStart, payload, replying(Reply{Context: "hello"})); !strings.Contains(out.Stdout, "hello") {
			t.Errorf("%.40q lost the context", payload)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("a", len(p))), nil }

func TestStdinNeedNotEnd(t *testing.T) {
	open, writer := io.Pipe()
	defer writer.Close()
	payload, err := readPayload(io.MultiReader(strings.NewReader("\ufeff\ufeff"+`{"a":"b"}`), open), time.Minute)
	if err != nil || payload["a"] != "b" {
		t.Errorf("got %v, %v", payload, err)
	}
	if _, err := readPayload(open, time.Millisecond); err == nil || !strings.Contains(err.Error(), "did not arrive") {
		t.Errorf("got %v", err)
	}
	if _, err := readPayload(io.MultiReader(strings.NewReader(`{"a":"`), endless{}), time.Minute); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestLostPolicyDenies(t *testing.T) {
	damaged := project(t, policy.Policy{}, trellisdir.Policy, "<<<<<<< HEAD\n")
	removed := project(t, policy.Policy{}, ".trellis/permissions.yaml", "deny: [Bash]\n")
	unneeded := project(t, policy.Policy{})
	if err := errors.Join(os.Remove(filepath.Join(removed, trellisdir.Policy)), os.Remove(filepath.Join(unneeded, trellisdir.Policy))); err != nil {
		t.Fatal(err)
	}
	for root, want := range map[string]bool{damaged: true, removed: true, unneeded: false} {
		if out := send(t, root, "codex", PreToolUse, bash("ls"), Permissions()); strings.Contains(out.Stdout, "trellis-gen generate") != want {
			t.Errorf("got %+v", out)
		}
	}
}

func TestRulesFollowAConversationOutOfTheProject(t *testing.T) {
	root := project(t, denying("droid", "Bash(rm:*)"), "nested/"+trellisdir.Config, "", "sub/dir/x", "")
	if !refuses(send(t, filepath.Join(root, "sub", "dir"), "droid", PreToolUse, bash("rm x"), Permissions())) {
		t.Error("the rule did not hold in a sub-folder")
	}
	t.Setenv("FACTORY_PROJECT_DIR", root)
	for _, dir := range []string{t.TempDir(), filepath.Join(root, "nested")} {
		if !refuses(send(t, dir, "droid", PreToolUse, bash("rm x"), Permissions())) {
			t.Errorf("the rule did not hold in %s", dir)
		}
	}
}

func FuzzRun(f *testing.F) {
	root := project(f, policy.Policy{Guard: true, Servers: []string{"wiki"}})
	for _, seed := range []string{bash("ls"), `{"toolName":"apply_patch","toolArgs":"*** Begin Patch\n*** Add File: a"}`,
		`{"event":{"toolName":"edit","input":{"path":"a","edits":[1,{}]}}}`, `{"tool_name":"wiki-x"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		for _, platform := range []string{"copilot", "pi", "cursor"} {
			for _, event := range []Name{PreToolUse, SubagentStart} {
				out := send(t, root, platform, event, payload, Permissions(), replying(Reply{Context: "c"}))
				if out.Exit != 0 || out.Stdout != "" && decodeObject(out.Stdout) == nil || strings.Contains(out.Stdout, "internal fault") {
					t.Errorf("%s %s: got %+v", platform, event, out)
				}
			}
		}
	})
}

func BenchmarkPreToolUse(b *testing.B) {
	compiled := policy.Policy{Platforms: map[string]policy.PlatformPolicy{"codex": {Rules: policy.Rules{Deny: []string{"Read(./.env)"}}, Limits: true}}}
	for i := range 2500 {
		compiled.Agents = append(compiled.Agents, policy.AgentPolicy{Name: encode(i), Tools: []string{"Read"}, LimitedOn: []string{"codex"}})
	}
	root := project(b, compiled)
	for b.Loop() {
		send(b, root, "codex", PreToolUse, `{"agent_id":"1","agent_type":"2499","tool_name":"Bash","tool_input":{"command":"cat a | wc"}}`,
			Permissions(), AgentLimits(nil))
	}
}
