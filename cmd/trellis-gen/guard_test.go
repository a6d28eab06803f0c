package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

func init() {
	addProgram("guarded", func() { os.Exit(guardedAgent(os.Args[1], os.Args[2:])) })
	addProgram("fake-ruff", fakeRuff)
}

// deniedExit is what the guarded agent exits with when the hook refuses.
const deniedExit = 3

// guardedAgent plays a client: it asks the hook, and acts only if allowed.
//
//	guarded run LINE | ask LINE | write FILE TEXT | edit FILE OLD NEW | start | prompt | stop
func guardedAgent(verb string, args []string) int {
	dir, _ := os.Getwd()
	event, payload := "PreToolUse", map[string]any{"session_id": "s1", "cwd": dir, "transcript_path": "t", "permission_mode": "default"}
	act := func() error { return nil }
	unescape := strings.NewReplacer(`\n`, "\n").Replace
	switch verb {
	case "run", "ask":
		payload["tool_name"], payload["tool_input"] = "Bash", map[string]any{"command": args[0]}
		if verb == "run" {
			cmd := exec.Command("sh", "-c", args[0])
			if words := strings.Fields(args[0]); words[0] == "trellis-gen" && !strings.ContainsAny(args[0], `"'$&|;<>*`) {
				cmd = exec.Command(words[0], words[1:]...) // under wine, sh would start the Linux build
			}
			cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), "CLAUDE_CODE_SESSION_ID=s1")
			act = cmd.Run
		}
	case "write":
		payload["tool_name"], payload["tool_input"] = "Write", map[string]any{"file_path": args[0], "content": unescape(args[1])}
		act = func() error { return fsx.WriteFile(args[0], []byte(unescape(args[1])), 0o666) }
	case "edit":
		payload["tool_name"], payload["tool_input"] = "Edit", map[string]any{
			"file_path": args[0], "old_string": unescape(args[1]), "new_string": unescape(args[2]),
		}
		old, _ := os.ReadFile(args[0])
		act = func() error {
			return os.WriteFile(args[0], []byte(strings.Replace(string(old), unescape(args[1]), unescape(args[2]), 1)), 0o666)
		}
	default:
		event = map[string]string{"start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop"}[verb]
	}
	refused, err := tellHook(event, payload)
	if refused {
		return deniedExit
	}
	if err == nil {
		err = act()
	}
	if err == nil && event == "PreToolUse" && verb != "ask" {
		_, err = tellHook("PostToolUse", payload)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// tellHook sends an event, and prints what the model would be told.
func tellHook(event string, payload map[string]any) (refused bool, err error) {
	input, _ := json.Marshal(payload)
	cmd := exec.Command("trellis-gen", "runtime", "hook", "claude", event)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	out, err := cmd.Output()
	var reply struct {
		Reason             string
		HookSpecificOutput struct{ PermissionDecisionReason, AdditionalContext string }
	}
	if err == nil && len(out) > 0 {
		err = json.Unmarshal(out, &reply)
	}
	reason := reply.Reason + reply.HookSpecificOutput.PermissionDecisionReason
	if reason != "" {
		fmt.Println(reason)
	}
	fmt.Print(reply.HookSpecificOutput.AdditionalContext)
	return reason != "", err
}

// fakeRuff reports as ruff does, on the lines that name a selected code.
func fakeRuff() {
	codes := append(strings.Split(os.Args[slices.Index(os.Args, "--select")+1], ","), "invalid-syntax")
	files, _ := filepath.Glob("*/*.py")
	report := []any{}
	for _, file := range files {
		source, _ := os.ReadFile(file)
		file, _ = filepath.Abs(file)
		for i, line := range strings.Split(string(source), "\n") {
			if _, code, _ := strings.Cut(line, "# "); slices.Contains(codes, code) {
				message := code + " with " + os.Args[len(os.Args)-2]
				report = append(report, map[string]any{"code": code, "filename": file, "message": message, "location": map[string]int{"row": i + 1}})
			}
		}
	}
	_ = json.NewEncoder(os.Stdout).Encode(report)
}
