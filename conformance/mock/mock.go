// Package mock is a model server for tests. It speaks the four protocols that
// the clients use, turns each request into one neutral form, and answers with
// whatever its caller decides.
package mock

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	ToolReply Role = "tool"
)

// Message is one entry of a conversation. Each reply of the model is exactly
// one Assistant message, whose text is empty when it was a tool call.
type Message struct {
	Role Role
	Text string
}

// Tool is a tool that the client offers to the model.
type Tool struct {
	Namespace  string // set only by the Responses protocol
	Name       string
	Definition string // the client's JSON: description and parameters
}

// Request is what a client sent to the model.
type Request struct {
	Model    string
	Messages []Message
	Tools    []Tool
	Body     []byte
}

// Reply is the model's answer: a call when Tool is set, else Text.
type Reply struct {
	Text      string
	ID        string
	Namespace string
	Tool      string
	Input     any // an object, or a string for a tool that takes free text
	// Used is how many tokens the model says that the conversation has, beyond one.
	Used int
}

// A protocol reads one vendor's requests and writes its replies.
type protocol struct {
	read  func(body []byte) (*Request, error)
	write func(w http.ResponseWriter, request *Request, reply Reply)
}

// Handler serves the model, calling answer for each request.
func Handler(answer func(*Request) Reply) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		spoken, ok := protocolOf(r.URL.Path)
		if !ok || r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client hung up.
		}
		request, err := spoken.read(body)
		if err != nil {
			http.Error(w, "the mock cannot read this request: "+err.Error(), http.StatusBadRequest)
			return
		}
		request.Body = body
		spoken.write(w, request, answer(request))
	})
}

func protocolOf(path string) (protocol, bool) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return protocol{readAnthropic, writeAnthropic}, true
	case strings.HasSuffix(path, "/responses"):
		return protocol{readResponses, writeResponses}, true
	case strings.HasSuffix(path, "/chat/completions"):
		return protocol{readChat, writeChat}, true
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return protocol{readGemini, writeGemini}, true
	case strings.HasSuffix(path, ":generateContent"):
		return protocol{readGemini, writeGeminiWhole}, true
	}
	return protocol{}, false
}

func (r *Request) add(role Role, text string) {
	r.Messages = append(r.Messages, Message{role, text})
}

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only a test's own tool input can fail to encode.
	}
	return string(data)
}

// stream writes server-sent events, named by their "type" where they have one.
func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// content is a message body, which every protocol lets be a string or a list of parts.
type content []part

type part struct {
	Type      string  `json:"type"`
	Text      string  `json:"text"`
	Encrypted string  `json:"encrypted_content"`
	Content   content `json:"content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) String() string {
	texts := make([]string, len(c))
	for i, p := range c {
		texts[i] = p.Text + p.Encrypted + p.Content.String()
	}
	return strings.Join(texts, "\n")
}

// declaration is a tool as any protocol declares it, or a group of tools.
type declaration struct {
	Type      string        `json:"type"`
	Name      string        `json:"name"`
	Function  *declaration  `json:"function"`
	Tools     []declaration `json:"tools"`
	Functions []declaration `json:"functionDeclarations"`
	source    string
}

func (d *declaration) UnmarshalJSON(data []byte) error {
	type fields declaration
	d.source = string(data)
	return json.Unmarshal(data, (*fields)(d))
}

func flatten(namespace string, declarations []declaration) []Tool {
	var tools []Tool
	for _, d := range declarations {
		switch {
		case d.Function != nil:
			tools = append(tools, Tool{namespace, d.Function.Name, d.source})
		case d.Tools != nil || d.Functions != nil:
			tools = append(tools, flatten(d.Name, append(d.Tools, d.Functions...))...)
		case d.Name != "":
			tools = append(tools, Tool{namespace, d.Name, d.source})
		case d.Type != "": // A tool that the vendor runs, known by its type alone.
			tools = append(tools, Tool{namespace, d.Type, d.source})
		}
	}
	return tools
}
