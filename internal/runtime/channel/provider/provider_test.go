package provider

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

func tools(list string) (parsed []spec.Tool) {
	for _, entry := range text.SplitList(list) {
		parsed = append(parsed, spec.ParseTool(entry))
	}
	return parsed
}

func TestCommandsThatAreApproved(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.Symlink(filepath.Dir(dir), filepath.Join(dir, "out")); err != nil {
		t.Skip(err)
	}
	for _, test := range []struct {
		sandbox     Sandbox
		agent, line string
		want        bool
	}{
		{WorkspaceWrite, "", "go test ./... > report.txt", true},
		{WorkspaceWrite, "", "bash -lc 'cat a | wc -l'", true},
		{WorkspaceWrite, "", "go test ./... > ../report.txt", false},
		{WorkspaceWrite, "", "go test > out/report.txt", false},
		{WorkspaceWrite, "", "go test > .git/config", false},
		{WorkspaceWrite, "", "go test $(touch x)", false},
		{WorkspaceWrite, "", "./go test", false},
		{WorkspaceWrite, "", "cat ../secret", false},
		{WorkspaceWrite, "", "cd .. && ls", false},
		{WorkspaceWrite, "", "PATH=. go test", false},
		{WorkspaceWrite, "", "cat .env", false},
		{WorkspaceWrite, "", "cat sub/.env", false},
		{WorkspaceWrite, "", "", false},
		{WorkspaceWrite, "Read,Edit", "go test", false},
		{WorkspaceWrite, "Read,Edit", "cat a", true},
		{WorkspaceWrite, "Bash(make:*)", "make", false},
		{ReadOnly, "", "go test", false},
		{ReadOnly, "", "echo x > a", false},
		{FullAccess, "", "touch ../x", true},
		{FullAccess, "", "/usr/bin/git push", false},
		{FullAccess, "", "git -C . push", false},
		{WorkspaceWrite, "", "go -C .. test", false},
		{FullAccess, "Bash(make:*)", "make all", true},
		{FullAccess, "Bash(make:*)", "make && touch x", false},
	} {
		o := Options{Dir: dir, Root: dir, Limits: Limits{Sandbox: test.sandbox}}
		o.Allow, o.Deny = tools("Bash(go test:*)"), tools("Bash(git push:*),Read(./.env)")
		if test.agent != "" {
			o.Tools = spec.ToolLimit{Listed: true, Allow: tools(test.agent)}
		}
		if got := o.mayRun(test.line); got != test.want {
			t.Errorf("%s, tools %q: %q approved: %t", test.sandbox, test.agent, test.line, got)
		}
	}
}

func TestScopesOfAnAgentsTools(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	own := spec.ToolLimit{Listed: true, Allow: tools("Read,Edit(docs/**),WebFetch(domain:go.dev)")}
	session := newStreamJSON(Options{Dir: dir, Root: dir, Limits: Limits{Tools: own}})
	for call, want := range map[string]bool{
		`Read {"file_path":"main.go"}`:           true,
		`Edit {"file_path":"docs/a.md"}`:         true,
		`Edit {"file_path":"docs/../main.go"}`:   false,
		`Edit {}`:                                false,
		`Write {"file_path":"docs/a.md"}`:        false,
		`WebFetch {"url":"https://go.dev/doc"}`:  true,
		`WebFetch {"url":"https://example.com"}`: false,
	} {
		name, input, _ := strings.Cut(call, " ")
		if session.withinLimits(toolCall{Name: name, Input: []byte(input)}) != want {
			t.Errorf("want %t for %s", want, call)
		}
	}
}

func TestFullAccessKeepsTheProjectsRules(t *testing.T) {
	dir := t.TempDir()
	for _, test := range []struct {
		deny, kind string
		want       bool
	}{
		{"Write", "edit", false},
		{"Edit(db/**)", "edit", false},
		{"Edit(/db/**)", "edit", true},
		{"Write(*.{sql,csv})", "edit", false},
		{"mcp__wiki__delete", "other", false},
		{"Bash(git push:*)", "other", true},
	} {
		session := acp{Options: Options{Dir: dir, Root: dir, Limits: Limits{Sandbox: FullAccess, Deny: tools(test.deny)}}}
		if got := session.permits(&acpCall{Kind: test.kind, Locations: []struct{ Path string }{{"app/db/schema.sql"}}}); got != test.want {
			t.Errorf("with %s denied, %s approved: %t", test.deny, test.kind, got)
		}
	}
}

func TestFetchNeedsFullAccessOrAnAllowOfTheWholeTool(t *testing.T) {
	for name, test := range map[string]struct {
		Limits
		want bool
	}{
		"no rule":             {Limits{Sandbox: WorkspaceWrite}, false},
		"allowed":             {Limits{Sandbox: ReadOnly, Allow: tools("WebFetch")}, true},
		"one host allowed":    {Limits{Sandbox: WorkspaceWrite, Allow: tools("WebFetch(domain:go.dev),WebSearch")}, false},
		"full access":         {Limits{Sandbox: FullAccess, Deny: tools("WebSearch")}, true},
		"one host denied":     {Limits{Sandbox: FullAccess, Deny: tools("WebFetch(domain:example.com)")}, false},
		"allowed and denied":  {Limits{Sandbox: WorkspaceWrite, Allow: tools("WebFetch"), Deny: tools("WebFetch")}, false},
		"not the agent's":     {Limits{Sandbox: FullAccess, Tools: spec.ToolLimit{Listed: true, Allow: tools("Read")}}, false},
		"denied to the agent": {Limits{Sandbox: FullAccess, Tools: spec.ToolLimit{Deny: tools("WebFetch")}}, false},
	} {
		session := acp{Options: Options{Limits: test.Limits}}
		if got := session.permits(&acpCall{Kind: "fetch"}); got != test.want {
			t.Errorf("%s: approved: %t", name, got)
		}
	}
}

func TestClientIsGivenEachChoiceOfADeny(t *testing.T) {
	braces := []spec.Tool{spec.ParseTool("Edit(*.{pem,key})")}
	args := newStreamJSON(Options{Limits: Limits{Sandbox: WorkspaceWrite, Allow: braces, Deny: braces}}).Arguments()
	if !slices.Contains(args, "--disallowedTools=Edit(*.key)") || slices.Contains(args, "--allowedTools=Edit(*.key)") {
		t.Errorf("got %q", args)
	}
}

func TestRulesThatAllow(t *testing.T) {
	const forbid = `prefix_rule(pattern=["rm"], decision = "forbidden", justification="no prefix_rule( # here")` + "\n"
	for rules, want := range map[string]bool{
		"":                                       false,
		forbid + `# prefix_rule(pattern=["ls"])`: false,
		forbid + `prefix_rule(pattern=["ls"], decision="allow")`:          true,
		`prefix_rule(pattern=["ls"]) # decision="prompt"` + "\n" + forbid: true,
	} {
		if allowsCommand(rules) != want {
			t.Errorf("want %t for %s", want, rules)
		}
	}
}

type countingListener struct{ ends int }

func (*countingListener) Identified(string, bool)  {}
func (*countingListener) Said(string)              {}
func (*countingListener) Progressed(eventlog.Call) {}
func (l *countingListener) TurnEnded(Result)       { l.ends++ }

// FuzzReceive feeds each adapter any output during one turn.
func FuzzReceive(f *testing.F) {
	f.Add(`{"type":"assistant","message":{"content":"text"}}` + "\n" + `{"type":"control_request","request":{"subtype":"hook_callback"}}`)
	f.Add(`{"id":1,"result":{"stopReason":"end_turn"}}` + "\n" + `{"id":1,"error":{}}`)
	f.Add(`{"method":"turn/completed","params":{}}` + "\n" + `{"method":"turn/completed"}`)
	f.Add(`{"id":0,"method":"session/request_permission","params":{"toolCall":null}}`)
	f.Fuzz(func(t *testing.T, output string) {
		conn, heard := &Conn{Transcript: io.Discard}, [3]countingListener{}
		server, agent := &appServer{listener: &heard[0]}, &acp{listener: &heard[1]}
		server.rpc, agent.rpc = rpc{conn: conn, notified: server.hear, asked: server.decide}, rpc{conn: conn, notified: agent.hear, asked: agent.decide}
		for _, session := range []Session{server, agent, &streamJSON{conn: conn, listener: &heard[2], ready: true}} {
			session.Prompt("hello")
			for line := range strings.Lines(output) {
				session.Receive([]byte(line))
			}
		}
		if heard[0].ends > 1 || heard[1].ends > 1 {
			t.Errorf("one turn ended more than once: %v", heard)
		}
	})
}
