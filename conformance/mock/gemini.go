package mock

import (
	"encoding/json"
	"io"
	"net/http"
)

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionResponse *struct {
			Response struct{ Output, Error, Result string }
		}
	}
}

func readGemini(body []byte) (*Request, error) {
	var sent struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []declaration
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	request := &Request{Tools: flatten("", sent.Tools)}
	request.add(System, sent.SystemInstruction.text())
	for _, message := range sent.Contents {
		if message.Role == "model" {
			request.add(Assistant, message.text())
			continue
		}
		for _, p := range message.Parts {
			if result := p.FunctionResponse; result != nil {
				request.add(ToolReply, result.Response.Output+result.Response.Error+result.Response.Result)
			} else {
				request.add(User, p.Text)
			}
		}
	}
	return request, nil
}

func (c geminiContent) text() string {
	texts := make(content, len(c.Parts))
	for i, p := range c.Parts {
		texts[i].Text = p.Text
	}
	return texts.String()
}

func writeGemini(w http.ResponseWriter, _ *Request, reply Reply) { stream(w, geminiAnswer(reply)) }

func writeGeminiWhole(w http.ResponseWriter, _ *Request, reply Reply) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(geminiAnswer(reply)))
}

func geminiAnswer(reply Reply) object {
	said := object{"text": reply.Text}
	if reply.Tool != "" {
		said = object{"functionCall": object{"id": reply.ID, "name": reply.Tool, "args": reply.Input}}
	}
	return object{
		"candidates":    []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": []object{said}}}},
		"usageMetadata": object{"promptTokenCount": 1 + reply.Used, "candidatesTokenCount": 1, "totalTokenCount": 2 + reply.Used},
	}
}
