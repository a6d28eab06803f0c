package mock

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
)

// roleOf folds OpenAI's "developer" role into System.
func roleOf(role Role) Role {
	if role == "developer" {
		return System
	}
	return role
}

func readChat(body []byte) (*Request, error) {
	var sent struct {
		Model    string
		Tools    []declaration
		Messages []struct {
			Role    Role
			Content content
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	request := &Request{Model: sent.Model, Tools: flatten("", sent.Tools)}
	for _, message := range sent.Messages {
		request.add(roleOf(message.Role), message.Content.String())
	}
	return request, nil
}

func writeChat(w http.ResponseWriter, request *Request, reply Reply) {
	message, finish := object{"role": Assistant, "content": reply.Text}, "stop"
	if reply.Tool != "" {
		call := object{
			"index":    0,
			"id":       reply.ID,
			"type":     "function",
			"function": object{"name": reply.Tool, "arguments": encode(reply.Input)},
		}
		message, finish = object{"role": Assistant, "tool_calls": []object{call}}, "tool_calls"
	}
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		return object{
			"id": "chat_" + reply.ID, "object": kind, "created": 1, "model": request.Model, "choices": []object{choice},
			"usage": object{"prompt_tokens": 1 + reply.Used, "completion_tokens": 1, "total_tokens": 2 + reply.Used},
		}
	}
	var wants struct{ Stream bool }
	_ = json.Unmarshal(request.Body, &wants) // readChat has accepted the body.
	if !wants.Stream {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, encode(completion("chat.completion", object{"message": message, "finish_reason": finish})))
		return
	}
	stream(w,
		completion("chat.completion.chunk", object{"delta": message}),
		completion("chat.completion.chunk", object{"delta": object{}, "finish_reason": finish}),
	)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

func readResponses(body []byte) (*Request, error) {
	var sent struct {
		Model        string
		Instructions string
		Tools        []declaration
		Input        []struct {
			Type    string
			Role    Role
			Content content
			Output  content
			Tools   []declaration
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	request := &Request{Model: sent.Model, Tools: flatten("", sent.Tools)}
	request.add(System, sent.Instructions)
	for _, item := range sent.Input {
		// Tools also arrive inside the conversation, once for each search that finds them.
		for _, tool := range flatten("", item.Tools) {
			if !slices.Contains(request.Tools, tool) {
				request.Tools = append(request.Tools, tool)
			}
		}
		switch {
		case strings.HasSuffix(item.Type, "_call"):
			request.add(Assistant, "")
		case strings.HasSuffix(item.Type, "_output"):
			request.add(ToolReply, item.Output.String())
		case item.Role == "": // A message from another agent.
			request.add(User, item.Content.String())
		default:
			request.add(roleOf(item.Role), item.Content.String())
		}
	}
	return request, nil
}

func writeResponses(w http.ResponseWriter, _ *Request, reply Reply) {
	id := "resp_" + reply.ID
	stream(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": responseItem(reply)},
		object{"type": "response.completed", "response": object{
			"id": id, "usage": object{"input_tokens": 1 + reply.Used, "output_tokens": 1, "total_tokens": 2 + reply.Used},
		}},
	)
}

func responseItem(reply Reply) object {
	if reply.Tool == "" {
		return object{
			"type":    "message",
			"id":      "msg_" + reply.ID,
			"role":    Assistant,
			"content": []object{{"type": "output_text", "text": reply.Text}},
		}
	}
	if reply.Tool == "tool_search" {
		return object{"type": "tool_search_call", "call_id": reply.ID, "execution": "client", "arguments": reply.Input}
	}
	item := object{"call_id": reply.ID, "name": reply.Tool}
	if reply.Namespace != "" {
		item["namespace"] = reply.Namespace
	}
	if text, ok := reply.Input.(string); ok {
		item["type"], item["input"] = "custom_tool_call", text
	} else {
		item["type"], item["arguments"] = "function_call", encode(reply.Input)
	}
	return item
}
