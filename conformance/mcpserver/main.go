// Command mcpserver is the smallest MCP server that the clients accept. Its one
// tool, ping, answers with the server's arguments and its MCP_PROBE variable,
// which shows what a client made of the configured values. With MCP_FILES set, it
// also has read_file and write_file, as a file server does.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
)

type object = map[string]any

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion string
		Name            string
		Arguments       struct{ Path, Content string }
	}
}

func main() {
	if err := serve(os.Stdin, os.Stdout); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func serve(in io.Reader, out io.Writer) error {
	decoder, encoder := json.NewDecoder(in), json.NewEncoder(out)
	for {
		var asked request
		if err := decoder.Decode(&asked); err != nil {
			return err
		}
		if asked.ID == nil {
			continue // A notification wants no answer.
		}
		reply := object{"jsonrpc": "2.0", "id": asked.ID}
		if result := answer(asked); result != nil {
			reply["result"] = result
		} else {
			reply["error"] = object{"code": -32601, "message": "method not found"}
		}
		if err := encoder.Encode(reply); err != nil {
			return err
		}
	}
}

func answer(asked request) object {
	switch asked.Method {
	case "initialize":
		return object{
			"protocolVersion": asked.Params.ProtocolVersion,
			"capabilities":    object{"tools": object{}},
			"serverInfo":      object{"name": "mcpserver", "version": "1.0.0"},
		}
	case "ping":
		return object{}
	case "tools/list":
		return object{"tools": tools()}
	case "tools/call":
		return object{"content": []object{{"type": "text", "text": call(asked)}}}
	}
	return nil
}

func tools() []object {
	tool := func(name, description string, arguments ...string) object {
		properties := object{}
		for _, argument := range arguments {
			properties[argument] = object{"type": "string"}
		}
		return object{"name": name, "description": description, "inputSchema": object{"type": "object", "properties": properties}}
	}
	list := []object{tool("ping", "Answers with pong.")}
	if os.Getenv("MCP_FILES") != "" {
		list = append(list, tool("read_file", "Reads a file.", "path"), tool("write_file", "Writes a file.", "path", "content"))
	}
	return list
}

func call(asked request) string {
	switch arguments := asked.Params.Arguments; asked.Params.Name {
	case "read_file":
		content, err := os.ReadFile(arguments.Path)
		return fmt.Sprint(string(content), err)
	case "write_file":
		return fmt.Sprint("written: ", os.WriteFile(arguments.Path, []byte(arguments.Content), 0o644))
	}
	return fmt.Sprintf("pong args=%v probe=%s", os.Args[1:], os.Getenv("MCP_PROBE"))
}
