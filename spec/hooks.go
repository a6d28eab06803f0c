package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// An Event is a canonical hook event.
type Event string

// The canonical events.
const (
	SessionStart     Event = "SessionStart"
	UserPromptSubmit Event = "UserPromptSubmit"
	PreToolUse       Event = "PreToolUse"
	PostToolUse      Event = "PostToolUse"
	SubagentStart    Event = "SubagentStart"
	Stop             Event = "Stop"
)

// Events lists the canonical events in the order of a conversation.
func Events() []Event {
	return []Event{SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, SubagentStart, Stop}
}

// AboutTool reports whether the event carries a tool call.
func (e Event) AboutTool() bool { return e == PreToolUse || e == PostToolUse }

// Hooks is hooks.yaml, in the order written.
type Hooks []Hook

// A Hook is a command of the user's that runs on an event.
type Hook struct {
	Event   Event   `yaml:"event"   json:"event"`
	Matcher Matcher `yaml:"matcher" json:"matcher,omitempty"`
	Command string  `yaml:"command" json:"command"`
	// Seconds is the timeout as written; 0 leaves it to Timeout's default.
	Seconds int `yaml:"timeout" json:"timeout,omitempty"`
	// Platforms limits where the hook runs. Nil is everywhere.
	Platforms []string `yaml:"platforms" json:"platforms,omitzero"`
	// Native registers the command and matcher as written, with no adapter, for
	// a command that speaks its client's own dialect.
	Native bool `yaml:"native" json:"-"`
	// Origin is the platform that the hook was written for, where it is registered as written.
	Origin string `yaml:"origin" json:"-"`
	// Options are further keys of its entry there, and TypedMatcher is nil if it has no matcher.
	Options      map[string]any `yaml:"options" json:"-"`
	TypedMatcher *string        `yaml:"-"       json:"-"`
	// Description is a note, which its entry there has too.
	Description string `yaml:"description" json:"-"`
	// Group tells apart entries there that have one event and matcher.
	Group int `yaml:"group" json:"-"`

	At schemas.Position `yaml:"-" json:"-"`
}

// Targets reports whether the hook runs on a platform.
func (h Hook) Targets(platform string) bool {
	return h.Platforms == nil || slices.Contains(h.Platforms, platform)
}

// SharesGroup reports whether two neighbouring hooks make one entry in their origin.
func (h Hook) SharesGroup(other Hook) bool {
	return h.Origin == other.Origin && h.Event == other.Event && h.Group == other.Group && h.Description == other.Description &&
		reflect.DeepEqual(h.TypedMatcher, other.TypedMatcher)
}

// Timeout is how long the command may run. The defaults are Claude Code's.
func (h Hook) Timeout() time.Duration {
	standard := 600
	if h.Event == UserPromptSubmit {
		standard = 30
	}
	return time.Duration(cmp.Or(h.Seconds, standard)) * time.Second
}

// A Matcher selects tools, agents or session sources as Claude Code's does:
// empty for all, exact names joined by "|", or else a regular expression.
type Matcher string

// UnmarshalYAML reads a list as its alternatives.
func (m *Matcher) UnmarshalYAML(node *yaml.Node) error {
	alternatives := []string{node.Value}
	for _, element := range node.Content {
		alternatives = append(alternatives, element.Value)
	}
	*m = Matcher(strings.Join(slices.DeleteFunc(alternatives, func(s string) bool { return s == "" }), "|"))
	return nil
}

// Names returns the exact names of a matcher that is a plain list.
func (m Matcher) Names() (names []string, plain bool) {
	special := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-|, ", r)
	}
	if strings.ContainsFunc(string(m), special) {
		return nil, false
	}
	names = strings.FieldsFunc(string(m), func(r rune) bool { return strings.ContainsRune("|, ", r) })
	return names, len(names) > 0
}

// Matches reports whether the matcher selects name.
func (m Matcher) Matches(name string) bool {
	if names, plain := m.Names(); plain {
		return slices.Contains(names, name)
	}
	// The loader has refused a pattern that does not compile.
	matched, _ := regexp.MatchString(string(m), name)
	return matched
}

func (l *loader) hooks(source trellisdir.Source) (Hooks, *schemas.Document) {
	var file struct {
		Hooks Hooks `yaml:"hooks"`
	}
	doc := l.document(source, "hooks", &file)
	for i, hook := range file.Hooks {
		index := strconv.Itoa(i)
		hook.At = doc.At("hooks", index)
		if trimmed := strings.TrimSpace(hook.Command); hook.Origin == "" || trimmed == "" { // an origin has it as written
			hook.Command = trimmed
		}
		hook.Platforms = lowerAll(hook.Platforms)
		if slices.Contains(hook.Platforms, AllPlatforms) {
			hook.Platforms = nil
		}
		if doc.Find("hooks", index, "matcher") != nil {
			hook.TypedMatcher = new(string(hook.Matcher))
		}
		switch hook.Origin = strings.ToLower(hook.Origin); {
		case hook.Origin == "" && hook.Options != nil:
			l.problems.Add(schemas.Errorf(doc.At("hooks", index, "options"), "options are for one client, which origin must name"))
		case hook.Origin != "" && slices.Equal(hook.Platforms, []string{hook.Origin}): // the matcher is that client's to read
		case !hook.Native:
			hook.Matcher = l.matcher(hook, doc.At("hooks", index, "matcher"))
		case hook.Platforms == nil:
			l.problems.Add(
				schemas.Errorf(doc.At("hooks", index, "native"), "a native hook speaks one client's dialect, so it must list its platforms"),
			)
		}
		file.Hooks[i] = hook
	}
	return file.Hooks, doc
}

// matcher returns a hook's matcher in its canonical spelling.
func (l *loader) matcher(hook Hook, at schemas.Position) Matcher {
	matcher := Matcher(strings.TrimSpace(string(hook.Matcher)))
	if matcher == "" || matcher == "*" {
		return ""
	}
	if hook.Event == UserPromptSubmit || hook.Event == Stop {
		if hook.Origin == "" {
			l.problems.Add(schemas.Warnf(at, "%s has nothing to match, so the hook runs every time", hook.Event))
		}
		return ""
	}
	names, plain := matcher.Names()
	if !plain {
		l.checkPattern(matcher, at)
		return matcher
	}
	var canonical []string
	for _, name := range names {
		switch {
		case hook.Event.AboutTool():
			name = l.matchedTool(name, at)
		case hook.Event == SessionStart:
			name = strings.ToLower(name)
		}
		if !slices.Contains(canonical, name) {
			canonical = append(canonical, name)
		}
	}
	return Matcher(strings.Join(canonical, "|"))
}

func (l *loader) checkPattern(matcher Matcher, at schemas.Position) {
	tool := ParseTool(string(matcher))
	if _, err := regexp.Compile(string(matcher)); err != nil {
		l.problems.Add(schemas.Errorf(at, "the matcher is not a regular expression: %s",
			strings.TrimPrefix(err.Error(), "error parsing regexp: ")).
			WithHint("write names joined by |, such as Edit|Write, or an RE2 expression"))
	} else if slices.Contains(KnownTools(), tool.Name) && strings.ContainsAny(tool.Scope, " :*/") {
		l.problems.Add(schemas.Errorf(at, "a matcher sees only the tool's name, so this one would never match").
			WithHint("write %s, and test the input in the command", tool.Name))
	}
}

func (l *loader) matchedTool(name string, at schemas.Position) string {
	tool := ParseTool(name)
	hint := ""
	if server, one, isMCP := tool.MCP(); isMCP && one == "" {
		hint = fmt.Sprintf("write mcp__%s__.* for all of a server's tools", server)
	} else if nearest := schemas.Nearest(name, KnownTools()); nearest != "" && !tool.Known() {
		hint = fmt.Sprintf("did you mean %q?", nearest)
	} else if !tool.Known() {
		hint = "matchers use Claude Code's tool names on every platform"
	}
	if hint != "" {
		l.problems.Add(schemas.Warnf(at, "no tool is called %q", name).WithHint("%s", hint))
	}
	return tool.Name
}
