package hook

import (
	"cmp"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// An Output is the adapter's answer to the client.
type Output struct {
	Stdout, Stderr string
	Exit           int
}

// add merges another handler's reply into r. The first refusal stands.
func (r *Reply) add(other Reply) {
	r.Context = paragraphs(r.Context, other.Context)
	r.Deny = cmp.Or(r.Deny, other.Deny)
	r.Ask = cmp.Or(r.Ask, other.Ask)
	if other.Input != nil {
		r.Input = other.Input
	}
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return strings.TrimRight(first, "\n") + "\n\n" + second
}

// fit cuts context to a client's limit, and says so. Left to themselves,
// clients cut it silently or keep only a preview.
func fit(context string, limit int) string {
	const notice = "\n[cut to fit this client's limit on hook output]"
	if limit == 0 || len(context) <= limit {
		return context
	}
	end := max(limit-len(notice), 0)
	for end > 0 && !utf8.RuneStart(context[end]) {
		end--
	}
	return context[:end] + notice
}

// answer puts a reply in the client's shape. What the client cannot do becomes
// a refusal, and a refusal that it cannot make becomes context for the model.
func (e *Event) answer(reply Reply) Output {
	event := e.Name
	if e.launch != nil {
		event, reply = PreToolUse, e.launchReply(reply)
	}
	dialect := &e.Platform.Hooks
	input, reply := e.denyUnsupported(event, reply)
	named := event // an answer names the event that the client fired
	if e.Failed {
		named = Name(dialect.FailureEvent)
	}
	say := func(kind platforms.ReplyKind, text string) Output {
		return render(dialect.Reply(kind, event), named, text, input)
	}
	if reply.Deny != "" {
		if dialect.Reply(platforms.Deny, event) != nil {
			return say(platforms.Deny, reply.Deny)
		}
		reply.Context = paragraphs(reply.Context, reply.Deny)
	}
	var out Output
	if reply.Ask != "" {
		out.merge(say(platforms.Ask, reply.Ask))
	}
	if input != nil {
		out.merge(say(platforms.Rewrite, ""))
	}
	if reply.Context != "" {
		out.merge(say(platforms.Context, reply.Context))
	}
	if out.Stdout == "" {
		out.merge(say(platforms.NoOpinion, ""))
	}
	return out
}

// launchReply moves a sub-agent's context into the prompt that launches it.
func (e *Event) launchReply(reply Reply) Reply {
	canRewrite := e.Platform.Hooks.Reply(platforms.Rewrite, PreToolUse) != nil
	if reply.Context == "" || !canRewrite || strings.Contains(e.Prompt, reply.Context) {
		return Reply{}
	}
	input := maps.Clone(e.launch.Input)
	input["prompt"] = paragraphs(reply.Context, e.Prompt)
	return Reply{Input: input}
}

// denyUnsupported refuses a call if the client cannot ask or rewrite as the reply wants,
// since letting it run would do more than the reply allows. It returns the new
// input in the client's form.
func (e *Event) denyUnsupported(event Name, reply Reply) (object, Reply) {
	dialect := &e.Platform.Hooks
	if reply.Ask != "" && dialect.Reply(platforms.Ask, event) == nil {
		reply.Deny = cmp.Or(reply.Deny, reply.Ask+" "+e.Platform.Title+" cannot ask from a hook, so leave this to the user.")
	}
	call := cmp.Or(e.launch, e.Tool)
	if reply.Input == nil || call == nil || encode(reply.Input) == encode(call.Input) {
		return nil, reply
	}
	input, translated := call.nativeInput(reply.Input)
	if !translated || dialect.Reply(platforms.Rewrite, event) == nil {
		reply.Deny = cmp.Or(reply.Deny, "A hook changed this call, which "+e.Platform.Title+
			" cannot take over. Make the call again with this input: "+encode(reply.Input))
	}
	return input, reply
}

func render(shape *platforms.HookReply, event Name, text string, input object) Output {
	switch {
	case shape == nil && text != "":
		return Output{Stderr: text + "\n"} // the client's log is the only place left
	case shape == nil:
		return Output{}
	case shape.Exit != 0:
		return Output{Stderr: text + "\n", Exit: shape.Exit}
	}
	return Output{Stdout: callback.Answer(shape, event, text, input) + "\n"}
}

// merge joins two JSON answers into one.
func (o *Output) merge(other Output) {
	o.Stderr += other.Stderr
	o.Exit = max(o.Exit, other.Exit)
	if o.Stdout == "" || other.Stdout == "" {
		o.Stdout += other.Stdout
		return
	}
	o.Stdout = encode(mergeObjects(decodeObject(o.Stdout), decodeObject(other.Stdout))) + "\n"
}

func mergeObjects(first, second object) object {
	merged := object{}
	maps.Copy(merged, first)
	for key, value := range second {
		if inner, isObject := value.(object); isObject {
			existing, _ := merged[key].(object)
			value = mergeObjects(existing, inner)
		}
		merged[key] = value
	}
	return merged
}
