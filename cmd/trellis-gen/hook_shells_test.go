package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A testShell is one program that reads a kind of shell's lines.
type testShell struct {
	name, program string
	kind          platforms.Shell
}

func testShells() []testShell {
	shells := []testShell{{"pwsh", "pwsh", platforms.PowerShell7}}
	if runtime.GOOS == "windows" {
		return append(shells, testShell{"cmd", "cmd", platforms.Cmd}, testShell{"powershell", "powershell", platforms.PowerShell5})
	}
	for _, name := range []string{"dash", "bash", "zsh"} {
		shells = append(shells, testShell{name, name, platforms.POSIX})
	}
	return append(shells, testShell{"fish", "fish", platforms.Fish}, testShell{"cmd", "cmd", platforms.Cmd},
		testShell{"pwsh-as-5.1", "pwsh", platforms.PowerShell5})
}

// likePowerShell5 makes PowerShell 7 refuse && and ||, and pass arguments as 5.1 does.
const likePowerShell5 = `$tokens = $null; $null = [Management.Automation.Language.Parser]::ParseInput($env:LINE, [ref]$tokens, [ref]$null)
if ($tokens.Kind -contains 'OrOr' -or $tokens.Kind -contains 'AndAnd') { exit 1 }
$PSNativeCommandArgumentPassing = 'Legacy'
`

var powerShellIsStub = sync.OnceValue(func() bool {
	return exec.Command("powershell", "-NoProfile", "-Command", "exit 1").Run() == nil
})

// command prepares a line, or skips the test if the shell is not installed.
func (s testShell) command(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	program, err := exec.LookPath(s.program)
	if err != nil {
		t.Skip(s.program, "is not installed")
	}
	if s.program == "powershell" && powerShellIsStub() {
		t.Skip("wine's powershell runs nothing")
	}
	var cmd *exec.Cmd
	switch {
	case s.kind == platforms.Cmd:
		cmd = inCmd(program, line)
	case s.kind == platforms.POSIX, s.kind == platforms.Fish:
		cmd = exec.Command(program, "-c", line)
	case s.kind == platforms.PowerShell5 && s.program == "pwsh":
		cmd = exec.Command(program, "-NoProfile", "-NonInteractive", "-Command", likePowerShell5+line)
	default:
		cmd = exec.Command(program, "-NoProfile", "-NonInteractive", "-Command", line)
	}
	cmd.Env = []string{"LINE=" + line, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"}
	return cmd
}

// hasOr reports false for wine's cmd, which runs both sides of ||.
func (s testShell) hasOr(t *testing.T) bool {
	if s.kind != platforms.Cmd {
		return true
	}
	out, _ := s.command(t, "echo left || echo right").Output()
	return !bytes.Contains(out, []byte("right"))
}

// lineKey returns the key of the entries' line that the client may give this shell, or "".
func (s testShell) lineKey(layout *platforms.HookEntries) string {
	switch {
	case slices.Contains(layout.Shells, s.kind), s.kind == platforms.POSIX:
		return "command"
	case s.kind == platforms.PowerShell5, s.kind == platforms.PowerShell7:
		return layout.WindowsKey
	}
	return ""
}

// A shellProject is a project, in a path with spaces, on a machine with the program and on one without.
type shellProject struct {
	root, home, pathWith, pathWithout string
}

func newShellProject(t *testing.T, files ...string) shellProject {
	t.Helper()
	program, err := exec.LookPath("trellis-gen")
	tools := filepath.Join(t.TempDir(), "my tools")
	if err != nil || os.Mkdir(tools, 0o777) != nil || linkProgram(program, filepath.Join(tools, filepath.Base(program))) != nil {
		t.Fatal("cannot put trellis-gen in", tools)
	}
	others := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, filepath.Base(program)))
		return err == nil
	})
	const separator = string(filepath.ListSeparator)
	return shellProject{hookProject(t, files...), t.TempDir(), tools + separator + os.Getenv("PATH"), strings.Join(others, separator)}
}

// linkProgram copies on Windows, which cannot delete a link to a program that is running.
func linkProgram(program, to string) error {
	if runtime.GOOS != "windows" {
		return os.Link(program, to)
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o777)
}

// A hookRun is all that a client learns from an entry.
type hookRun struct {
	stdout, stderr string
	err            error
}

func (r hookRun) String() string {
	return fmt.Sprintf("stdout %q, stderr %q, %v", r.stdout, r.stderr, r.err)
}

func (p shellProject) run(cmd *exec.Cmd, path, payload string) hookRun {
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Env = filepath.Join(p.root, "sub", "dir"), append(cmd.Env, cleanEnv(path, p.home)...)
	for _, name := range []string{"PATHEXT", "TMP"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(payload), &stdout, &stderr
	err := cmd.Run()
	return hookRun{strings.TrimSpace(stdout.String()), strings.TrimSpace(stderr.String()), err}
}

// inEachShell runs a test for each client with command hooks, in each shell that it may use.
func inEachShell(t *testing.T, test func(t *testing.T, c hookClient, s testShell, key string)) {
	catalog, clients := platforms.Open(nil), hookClients()
	for _, name := range catalog.Names() {
		p, err := catalog.Get(name)
		if err != nil {
			t.Fatal(err)
		}
		if p.Hooks.Entries.Layout == platforms.Plugin || p.Hooks.Entries.File == "" {
			continue // a plugin starts the program with no shell
		}
		i := slices.IndexFunc(clients, func(c hookClient) bool { return c.name == name })
		if i < 0 {
			t.Fatal("hookClients lacks", name)
		}
		for _, s := range testShells() {
			if key := s.lineKey(&p.Hooks.Entries); key != "" {
				t.Run(name+"/"+s.name, func(t *testing.T) { t.Parallel(); test(t, clients[i], s, key) })
			}
		}
	}
}

// lineOf returns an entry's line for a shell. Without one of its own, Windows gets the usual one.
func lineOf(entry map[string]any, key string) string {
	if line, given := entry[key].(string); given {
		return line
	}
	return entry["command"].(string)
}

// An entryInShell is one entry of a client, with its line for one shell.
type entryInShell struct {
	shellProject
	client hookClient
	shell  testShell
	entry  map[string]any
	line   string
}

// parse returns what the entry runs, and whether that is our check of a tool call.
func (e entryInShell) parse() (call callback.Hook, guards bool) {
	call, _ = callback.ParseHook(e.entry["command"].(string))
	return call, call.Event == spec.PreToolUse && len(call.Commands)+len(call.Names) == 0
}

// checkWithProgram compares the line's answers with the program's own, when no shell starts it.
func (e entryInShell) checkWithProgram(t *testing.T, hooks []spec.Hook) {
	c := e.client
	call, guards := e.parse()
	args := strings.Fields(callback.Hook{Platform: c.name, Event: call.Event, Combined: call.Combined}.Head())
	if len(call.Commands)+len(call.Names) > 0 {
		args = append(args, "--", hooks[slices.IndexFunc(hooks, func(h spec.Hook) bool { return h.Event == call.Event })].Command)
	}
	payloads := []string{c.shellCall}
	if guards {
		payloads = append(payloads, strings.Replace(c.shellCall, "deploy", "ls", 1))
	}
	for _, payload := range payloads {
		want := e.run(exec.Command("trellis-gen", args...), e.pathWith, payload)
		got := e.run(e.shell.command(t, e.line), e.pathWith, payload)
		if c.name == "claude" && e.shell.kind == platforms.PowerShell7 && call.Event != spec.PreToolUse {
			got.err = want.err // only Copilot gives PowerShell these lines, and it is not answered by exit code
		}
		if got.String() != want.String() {
			t.Errorf("%s\n got %s\nwant %s", e.line, got, want)
		}
		refused, out := c.refuses(e.entry, got.stdout+got.stderr, got.err)
		if call.Event == spec.PreToolUse && (refused != (payload == c.shellCall) || !guards && !strings.Contains(out, "it's "+c.name)) {
			t.Errorf("%s\nanswered %s with %s", e.line, payload, got)
		}
	}
}

// checkWithoutProgram wants a refusal from the guard's entry, and from no other.
func (e entryInShell) checkWithoutProgram(t *testing.T) {
	_, guards := e.parse()
	got := e.run(e.shell.command(t, e.line), e.pathWithout, e.client.shellCall)
	if e.client.name == "copilot" && guards {
		got.err = nil // VS Code takes a failure for a warning, though the CLI denies
	}
	if refused, _ := e.client.refuses(e.entry, got.stdout+got.stderr, got.err); refused != guards {
		t.Errorf("%s\nwithout the program: refused is %v, with %s", e.line, refused, got)
	}
}

func TestEntriesMeanTheSameInEveryShell(t *testing.T) {
	t.Parallel()
	hooks := []spec.Hook{
		{Event: spec.PreToolUse, Command: `grep -q "deploy" && printf '%s' "it's $TRELLIS_PLATFORM, \\ 5% !" >&2 && exit 2; exit 0`},
		{Event: spec.UserPromptSubmit, Command: `echo not today >&2 && exit 2`},
		{Event: spec.SessionStart, Command: `echo 'a  b'`},
		{Event: spec.Stop, Command: `true`},
	}
	source := "hooks:\n"
	for _, h := range hooks {
		source += fmt.Sprintf("- {event: %s, command: %s}\n", h.Event, text.JSON(h.Command))
	}
	p := newShellProject(t, ".trellis/config.yaml", everyHookClient+"builtin: true\n", ".trellis/hooks.yaml", source,
		".trellis/guard/action.deploy.yaml", "deny_commands: [deploy]\n")
	inEachShell(t, func(t *testing.T, c hookClient, s testShell, key string) {
		hasOr, seen := s.hasOr(t), map[string]bool{}
		for _, entry := range c.entries(t, p.root) {
			line := lineOf(entry, key)
			if !hasOr {
				line, _, _ = strings.Cut(line, " || ")
			}
			if seen[line] {
				continue
			}
			seen[line] = true
			run := entryInShell{p, c, s, entry, line}
			if run.checkWithProgram(t, hooks); hasOr {
				run.checkWithoutProgram(t)
			}
		}
		if len(seen) < 6 {
			t.Errorf("only %d entries were run", len(seen))
		}
		if !hasOr {
			t.Skip("this cmd runs both sides of ||, so the lines ran up to there, and only with the program")
		}
	})
}

func TestRelativeProgramWorksInEveryShell(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	p := newShellProject(t, ".trellis/config.yaml", everyHookClient+"runtime: {command: ./bin/tg}\n",
		"bin/tg", "#!/bin/sh\nexec trellis-gen \"$@\"\n",
		".trellis/hooks.yaml", "hooks: [{event: PreToolUse, command: 'echo not  * >&2 && exit 2'}]\n")
	inEachShell(t, func(t *testing.T, c hookClient, s testShell, key string) {
		if key != "command" {
			t.Skip("the line for Windows alone does not look for the project's root")
		}
		entry := c.entries(t, p.root)[0]
		got := p.run(s.command(t, lineOf(entry, key)), p.pathWith, c.shellCall)
		if refused, out := c.refuses(entry, got.stdout+got.stderr, got.err); !refused || !strings.Contains(out, "bin sub") {
			t.Errorf("%s\nanswered %s", lineOf(entry, key), got)
		}
	})
}

func TestAgentLimitsBlockOnlySubagentsInEveryShell(t *testing.T) {
	t.Parallel()
	p := newShellProject(t, ".trellis/agents/reader.md", "---\ndescription: Reads.\ntools: Read\n---\nRead.\n")
	codex := hookClients()[3]
	inSubagent := strings.Replace(codex.shellCall, "{", `{"agent_id":"1","agent_type":"reader",`, 1)
	entry := codex.entries(t, p.root)[0]
	for _, s := range testShells() {
		key := s.lineKey(&platforms.HookEntries{WindowsKey: "commandWindows"})
		if key == "" {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for _, path := range []string{p.pathWith, p.pathWithout} {
				for _, payload := range []string{codex.shellCall, inSubagent} {
					got := p.run(s.command(t, lineOf(entry, key)), path, payload)
					if refused, _ := codex.refuses(entry, got.stdout+got.stderr, got.err); refused != (payload == inSubagent) {
						t.Errorf("%s was answered with %s", payload, got)
					}
				}
			}
		})
	}
}
