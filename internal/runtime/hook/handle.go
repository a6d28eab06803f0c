package hook

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/policy"
)

// handlerTime ends a handler before its client gives up on the hook: most
// clients let a call through when a hook times out.
const handlerTime = 25 * time.Second

// handle gathers the handlers' replies, up to the first refusal.
func (a *adapter) handle(e *Event, handlers []Handler) Reply {
	if err := a.whyUnreadable(e); err != nil {
		if e.Name == PreToolUse &&
			(e.Policy.Guard || e.policyErr != nil || e.enforcesRules() || e.Tool != nil && e.limitsApply()) {
			return Reply{Deny: fmt.Sprintf("trellis-gen cannot check this call against the %s's rules: %v.", e.owner(), err)}
		}
		if a.logf("%v", err); e.Name.AboutTool() && e.Tool == nil || e.Name == Stop {
			return Reply{}
		}
	}
	limit, deadline := e.ContextLimit, time.Now().Add(handlerTime)
	var reply Reply
	for _, handler := range handlers {
		if reply.Deny != "" || !handler.answers(e) {
			continue
		}
		event := *e
		if limit > 0 && reply.Context != "" {
			event.ContextLimit = max(limit-len(reply.Context)-len("\n\n"), 1)
		}
		answer, err := handler.call(&event, deadline)
		if err != nil {
			answer = a.failed(handler, e, err)
		}
		reply.add(answer)
	}
	if reply.Context = fit(reply.Context, limit); os.Getenv("TRELLIS_HOOKS") == "0" || os.Getenv("TRELLIS_DISABLE_HOOKS") == "1" {
		reply.Context = ""
	}
	return reply
}

func (h Handler) answers(e *Event) bool {
	return (h.Events == nil || slices.Contains(h.Events, e.Name)) && (h.PersonalToo || !e.Personal)
}

// whyUnreadable says why we cannot tell from the event what the client is doing.
func (a *adapter) whyUnreadable(e *Event) error {
	switch {
	case a.payloadErr != nil:
		return a.payloadErr
	case !e.Name.AboutTool():
		return nil
	case e.Tool == nil:
		return errors.New("the client's payload names no tool")
	}
	return e.Tool.unclear
}

func (a *adapter) failed(handler Handler, e *Event, err error) Reply {
	// Blocking every stop for a fault that persists would never end the turn.
	if handler.Enforcing && (e.Name == PreToolUse || e.Name == Stop && !e.Repeated) {
		return Reply{Deny: fmt.Sprintf("trellis-gen could not check %s: %v", handler.Name, err)}
	}
	a.logf("%s: %v", handler.Name, err)
	return Reply{}
}

// call turns a panic or a hang into an error. Left alone, a panic's exit code
// would block a prompt, and a hang would let a tool call through.
func (h Handler) call(e *Event, deadline time.Time) (Reply, error) {
	type result struct {
		reply Reply
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil {
				done <- result{err: fmt.Errorf("internal fault: %v", fault)}
			}
		}()
		reply, err := h.Handle(e)
		done <- result{reply, err}
	}()
	select {
	case r := <-done:
		return r.reply, r.err
	case <-time.After(time.Until(deadline)):
		return Reply{}, errors.New("it took too long")
	}
}

// policyName names the platform whose policy applies. A client that is not enabled,
// and runs another client's entry, gets that other client's policy.
func (e *Event) policyName() string {
	if _, enabled := e.Policy.Platforms[e.Platform.Name]; enabled {
		return e.Platform.Name
	}
	return e.entryPlatform
}

func (e *Event) enforced() policy.PlatformPolicy { return e.Policy.Platforms[e.policyName()] }

// rules returns the denies and asks that are the hook's to apply.
func (e *Event) rules() policy.Rules {
	own := e.enforced()
	if len(own.Below.Deny)+len(own.Below.Ask) == 0 || e.clientHasRules() {
		return own.Rules
	}
	return policy.Rules{Deny: slices.Concat(own.Deny, own.Below.Deny), Ask: slices.Concat(own.Ask, own.Below.Ask)}
}

func (e *Event) enforcesRules() bool {
	rules := e.rules()
	return len(rules.Deny)+len(rules.Ask) > 0
}

// owner names whose policy it is, for the model.
func (e *Event) owner() string {
	if e.Personal {
		return "user"
	}
	return "project"
}

// generateCommand is what writes the policy.
func (e *Event) generateCommand() string {
	if e.Personal {
		return "`trellis-gen generate -g`"
	}
	return "`trellis-gen generate`"
}

func (e *Event) limitsApply() bool { return e.enforced().Limits && e.Agent != "" }
