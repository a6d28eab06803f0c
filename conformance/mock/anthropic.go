package mock

import (
	"encoding/json"
	"net/http"
)

func readAnthropic(body []byte) (*Request, error) {
	var sent struct {
		Model    string
		System   content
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
	request.add(System, sent.System.String())
	for _, message := range sent.Messages {
		if message.Role != User {
			request.add(message.Role, message.Content.String())
			continue
		}
		for _, block := range message.Content {
			if block.Type == "tool_result" {
				request.add(ToolReply, block.Content.String())
			} else {
				request.add(User, block.Text)
			}
		}
	}
	return request, nil
}

func writeAnthropic(w http.ResponseWriter, request *Request, reply Reply) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text}, "end_turn"
	if reply.Tool != "" {
		block = object{"type": "tool_use", "id": reply.ID, "name": reply.Tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encode(reply.Input)}
		stop = "tool_use"
	}
	usage := object{"input_tokens": 1 + reply.Used, "output_tokens": 1}
	stream(w,
		object{"type": "message_start", "message": object{
			"id": "msg_" + reply.ID, "type": "message", "role": Assistant, "model": request.Model, "content": []any{}, "usage": usage,
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"},
	)
}
