package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The fake clients stand before any real one on a script's PATH. Each notes
// its arguments and its input in WORKER.heard, and obeys these messages:
//
//	slow        begin a tool call, and wait for an interrupt
//	gate FILE   answer once FILE exists
//	fail        end the turn with an error
//	silent      end the turn with no answer
//	noise       print a line that is not JSON, then answer
//	exit CODE   exit in mid-turn
//	child       start a process in a session of its own, then be slow
//	run LINE    ask for permission to run LINE, and answer with the verdict
//	edit PATH   the same, for an edit
func init() {
	addProgram("claude", func() { runFakeClient(fakeClaude) })
	addProgram("codex", func() { runFakeClient(fakeCodex) })
	addProgram("opencode", func() { runFakeClient(fakeACP) })
}

type fakeObject = map[string]any

type fakeInput struct {
	Type, Method string
	ID           json.RawMessage
	RequestID    string `json:"request_id"`
	Request      struct{ Subtype string }
	Message      struct{ Content string }
	Result       json.RawMessage
	Params       struct {
		ThreadID, SessionID, Sandbox string
		Input, Prompt                []struct{ Text string }
		Config                       struct {
			Profile string `json:"default_permissions"`
		}
	}
}

type fakeClient struct {
	output      sync.Mutex
	interrupted chan struct{}
	verdicts    chan string
}

// A fakeTurn spells the steps of a turn in one protocol.
type fakeTurn struct {
	tool func()
	ask  func(verb, what string)
	say  func(text string)
	end  func(how string) // done, failed or aborted
}

func runFakeClient(receive func(*fakeClient, fakeInput)) {
	heard, _ := os.OpenFile(os.Getenv("TRELLIS_CHANNEL_AS")+".heard", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	fmt.Fprintln(heard, "args:", strings.Join(os.Args[1:], " "))
	for _, name := range []string{"TRELLIS_HOOKS", "TRELLIS_CHANNEL", "CLAUDE_CODE_SESSION_ID", "OPENCODE_CONFIG_CONTENT"} {
		fmt.Fprintf(heard, "env: %s=%s\n", name, os.Getenv(name))
	}
	if complaint := os.Getenv("FAKE_REFUSAL"); complaint != "" {
		fmt.Fprintln(os.Stderr, complaint)
		os.Exit(3)
	}
	client := &fakeClient{interrupted: make(chan struct{}, 1), verdicts: make(chan string, 1)}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<26)
	for lines.Scan() {
		fmt.Fprintln(heard, lines.Text())
		var input fakeInput
		_ = json.Unmarshal(lines.Bytes(), &input)
		if input.Result != nil {
			client.verdicts <- string(input.Result)
		} else {
			receive(client, input)
		}
	}
	if os.Getenv("FAKE_STUBBORN") != "" {
		time.Sleep(time.Minute)
	}
}

func (c *fakeClient) print(message any) {
	c.output.Lock()
	defer c.output.Unlock()
	_ = json.NewEncoder(os.Stdout).Encode(message)
}

func (c *fakeClient) interrupt() {
	select {
	case c.interrupted <- struct{}{}:
	default:
	}
}

func (c *fakeClient) begin(text string, turn fakeTurn) {
	c.interrupted = make(chan struct{}, 1)
	go c.work(text, turn, c.interrupted)
}

func (c *fakeClient) work(text string, turn fakeTurn, interrupted <-chan struct{}) {
	verb, rest, _ := strings.Cut(text, " ")
	switch verb {
	case "child":
		startDetachedSleeper("child.pid")
		fallthrough
	case "slow":
		turn.tool()
		<-interrupted
		turn.end("aborted")
		return
	case "fail":
		turn.end("failed")
		return
	case "silent":
		turn.end("done")
		return
	case "gate":
		turn.tool()
		for _, err := os.Stat(rest); err != nil; _, err = os.Stat(rest) {
			time.Sleep(5 * time.Millisecond)
		}
	case "noise":
		fmt.Println("Update available!")
	case "exit":
		code, _ := strconv.Atoi(rest)
		os.Exit(code)
	case "run", "edit":
		turn.ask(verb, rest)
		text = <-c.verdicts
	}
	turn.say("ack: " + text)
	turn.end("done")
}

func fakeClaude(c *fakeClient, input fakeInput) {
	assistant := func(block fakeObject) {
		c.print(fakeObject{"type": "assistant", "message": fakeObject{"content": []fakeObject{block}}})
	}
	switch {
	case slices.Contains(os.Args, "unknown-session"):
		c.print(fakeObject{"type": "result", "is_error": true, "errors": []string{"No conversation found"}})
		os.Exit(1)
	case input.Type == "control_request":
		c.print(fakeObject{"type": "control_response", "response": fakeObject{"subtype": "success", "request_id": input.RequestID}})
		if input.Request.Subtype == "interrupt" {
			c.interrupt()
		}
	case input.Type == "user":
		c.begin(input.Message.Content, fakeTurn{
			tool: func() {
				assistant(fakeObject{"type": "tool_use", "name": "Bash", "input": fakeObject{"command": "make"}})
			},
			say: func(text string) { assistant(fakeObject{"type": "text", "text": text}) },
			end: func(how string) {
				c.print(fakeObject{"type": "result", "is_error": how != "done", "errors": []string{"it " + how}, "duration_ms": 7, "num_turns": 1})
			},
		})
	}
}

func fakeCodex(c *fakeClient, input fakeInput) {
	const thread = "thread-1"
	reply := func(result fakeObject) { c.print(fakeObject{"id": input.ID, "result": result}) }
	notify := func(method, key string, value any) {
		c.print(fakeObject{"method": method, "params": fakeObject{"threadId": thread, key: value}})
	}
	switch input.Method {
	case "initialize":
		reply(fakeObject{"userAgent": "trellis-gen/" + cmp.Or(os.Getenv("FAKE_VERSION"), "0.100.0") + " (Linux)"})
	case "initialized":
	case "config/read":
		layers := []fakeObject{{"name": fakeObject{"file": os.Getenv("HOME") + "/.codex/config.toml"}}}
		reply(fakeObject{"config": fakeObject{"mcp_servers": fakeObject{"wiki": fakeObject{}}}, "layers": layers})
	case "thread/start", "thread/resume":
		if input.Method == "thread/resume" && input.Params.ThreadID != thread {
			c.print(fakeObject{"id": input.ID, "error": fakeObject{"code": -32600, "message": "no rollout found"}})
			return
		}
		sandbox := strings.Replace(cmp.Or(input.Params.Sandbox, "read-only"), "-o", "O", 1)
		reply(fakeObject{
			"thread": fakeObject{"id": thread}, "sandbox": fakeObject{"type": sandbox},
			"activePermissionProfile": fakeObject{"id": input.Params.Config.Profile},
		})
	case "turn/interrupt":
		reply(fakeObject{})
		c.interrupt()
	case "turn/start":
		id := "turn-" + string(input.ID)
		reply(fakeObject{"turn": fakeObject{"id": id}})
		c.print(fakeObject{"method": "turn/completed", "params": fakeObject{"threadId": "a-sub-agent", "turn": fakeObject{"id": id}}})
		c.begin(input.Params.Input[len(input.Params.Input)-1].Text, fakeTurn{
			tool: func() { notify("item/started", "item", fakeObject{"type": "commandExecution", "command": "make"}) },
			ask: func(_, line string) {
				c.print(fakeObject{"id": 0, "method": "item/commandExecution/requestApproval", "params": fakeObject{"command": line}})
			},
			say: func(text string) { notify("item/completed", "item", fakeObject{"type": "agentMessage", "text": text}) },
			end: func(how string) {
				status := map[string]string{"done": "completed", "failed": "failed", "aborted": "interrupted"}[how]
				notify("turn/completed", "turn", fakeObject{"id": id, "status": status, "error": fakeObject{"message": "it " + how}})
			},
		})
	default:
		reply(fakeObject{})
	}
}

func fakeACP(c *fakeClient, input fakeInput) {
	const session = "session-1"
	reply := func(result fakeObject) { c.print(fakeObject{"jsonrpc": "2.0", "id": input.ID, "result": result}) }
	update := func(update fakeObject) {
		c.print(fakeObject{"method": "session/update", "params": fakeObject{"sessionId": session, "update": update}})
	}
	say := func(text string) {
		for _, chunk := range []string{text[:2], text[2:]} {
			update(fakeObject{"sessionUpdate": "agent_message_chunk", "content": fakeObject{"type": "text", "text": chunk}})
		}
	}
	switch input.Method {
	case "initialize":
		reply(fakeObject{"protocolVersion": 1, "agentCapabilities": fakeObject{"loadSession": true}})
	case "session/new":
		reply(fakeObject{"sessionId": session, "configOptions": []fakeObject{{"id": "llm", "category": "model"}}})
	case "session/load":
		say("replayed history")
		reply(fakeObject{})
	case "session/cancel":
		c.interrupt()
	case "session/prompt":
		c.begin(input.Params.Prompt[len(input.Params.Prompt)-1].Text, fakeTurn{
			tool: func() {
				update(fakeObject{"sessionUpdate": "tool_call", "toolCallId": "1", "kind": "execute", "rawInput": fakeObject{"command": "make"}})
			},
			ask: func(verb, what string) {
				call := fakeObject{"toolCallId": "2", "kind": "execute", "rawInput": fakeObject{"command": what}}
				if verb == "edit" {
					call = fakeObject{"toolCallId": "2", "kind": "edit", "locations": []fakeObject{{"path": what}}}
				}
				options := []fakeObject{{"optionId": "ever", "kind": "allow_always"},
					{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}}
				c.print(fakeObject{"id": "ask", "method": "session/request_permission", "params": fakeObject{"toolCall": call, "options": options}})
			},
			say: say,
			end: func(how string) {
				if how == "failed" {
					c.print(fakeObject{"id": input.ID, "error": fakeObject{"code": -32603, "message": "it failed"}})
				} else {
					reply(fakeObject{"stopReason": map[string]string{"done": "end_turn", "aborted": "cancelled"}[how]})
				}
			},
		})
	default:
		reply(fakeObject{})
	}
}
