package hook

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Permissions enforces the rules of permissions.yaml that a client cannot.
func Permissions() Handler {
	return Handler{Name: "the permission rules", Enforcing: true, Events: []Name{PreToolUse}, Handle: checkPermissions}
}

func checkPermissions(e *Event) (Reply, error) {
	if e.policyErr != nil {
		return Reply{}, fmt.Errorf("%w; ask the user to run `trellis-gen generate`", e.policyErr)
	}
	if !e.enforcesRules() {
		return Reply{}, nil
	}
	call := newSubject(e)
	denied, err := call.matching(spec.Deny, e.enforced().Deny)
	if err != nil {
		return Reply{}, err
	}
	if denied != nil {
		return Reply{Deny: fmt.Sprintf("The project denies this: %s in %s/permissions.yaml. Do not look for another way to do it.", denied[0], trellisdir.Name)}, nil
	}
	asked, err := call.matching(spec.Ask, e.enforced().Ask)
	own := &e.Platform.Permissions
	if asked = slices.DeleteFunc(asked, func(rule spec.Permission) bool { return call.clientAsks(rule, own) }); len(asked) == 0 {
		return Reply{}, err
	}
	reason := fmt.Sprintf("This needs the user's approval: %s in %s/permissions.yaml.", asked[0], trellisdir.Name)
	if own.Spell(asked[0]).Texts != nil && !e.Platform.Hooks.CanAsk() {
		return Reply{Deny: fmt.Sprintf("%s %s, so that %s asks for it.", reason, plainForm(asked[0]), e.Platform.Title)}, nil
	}
	return Reply{Ask: reason}, nil
}

// A subject is a tool call as permission rules see it.
type subject struct {
	*ToolCall
	root, home string
	commands   []shell.Command
	syntaxErr  error
}

func newSubject(e *Event) *subject {
	s := &subject{ToolCall: e.Tool, root: e.Root}
	s.home, _ = os.UserHomeDir() // without one, no rule about it matches
	if s.Name == "Bash" {
		s.commands, s.syntaxErr = s.Commands()
	}
	return s
}

// matching returns the rules that the call falls under.
func (s *subject) matching(effect spec.Effect, rules []string) (matched []spec.Permission, _ error) {
	for _, text := range rules {
		rule, err := spec.ParsePermission(effect, text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		if s.syntaxErr != nil && slices.Contains([]string{"Bash", "Read", "Edit"}, rule.Name) {
			return nil, s.syntaxErr
		}
		if s.fallsUnder(rule) {
			matched = append(matched, rule)
		}
	}
	return matched, nil
}

// fallsUnder reports whether any part of the call matches a rule that restricts.
func (s *subject) fallsUnder(rule spec.Permission) bool {
	switch {
	case rule.Scope == "":
		return rule.Governs(s.Name) || slices.ContainsFunc(s.names, rule.Governs) ||
			rule.Name == "Edit" && len(s.Changes) > 0 || s.mayBeMCPTool(rule.Tool)
	case rule.Name == "Read" || rule.Name == "Edit":
		return slices.ContainsFunc(s.paths(rule.Name == "Edit"), func(path string) bool {
			return rule.MatchesPath(path, s.root, s.home) || rule.MatchesPath(shell.Real(path), shell.Real(s.root), shell.Real(s.home))
		})
	case rule.Name != s.Name:
		return false
	case s.Name == "Bash":
		return rule.MatchesCommand(strings.Fields(s.Command)) || slices.ContainsFunc(s.commands, func(c shell.Command) bool {
			return len(c.Words) > 0 && (rule.MatchesCommand(words(c)) || rule.MatchesCommand(strings.Fields(c.Source)) ||
				rule.MatchesCommand(append([]string{c.Name()}, c.Args()...)))
		})
	}
	return slices.ContainsFunc(s.targets(), func(target string) bool { return matchesTarget(rule.Tool, target) })
}

// mayBeMCPTool matches by the tool alone where the client names no server.
func (s *subject) mayBeMCPTool(rule spec.Tool) bool {
	_, tool, isMCP := rule.MCP()
	return isMCP && match.Wildcard(joinMCP(unknownServer, tool), s.Name)
}

// paths lists the files that the call changes, or else those that it reads.
func (s *subject) paths(changed bool) []string {
	var paths []string
	if changed {
		for _, change := range s.Changes {
			paths = append(paths, change.Path)
		}
	} else {
		paths = slices.Clone(s.Reads)
	}
	for _, command := range s.commands {
		for _, access := range command.Paths {
			// A file that is moved can be read under its new name.
			if (access.Op != shell.Read) == changed || access.Op == shell.Move {
				paths = append(paths, access.Path)
			}
		}
	}
	return paths
}

// targets lists the addresses, agents or skills that the call names.
func (s *subject) targets() []string {
	key := map[string]string{"WebFetch": "url", "Agent": "subagent_type", "Skill": "skill"}[s.Name]
	target, _ := s.Input[key].(string)
	if s.Name == "WebFetch" {
		return strings.Fields(target) // Gemini takes its addresses inside a prompt
	}
	return append([]string{target}, s.moreAgents...)
}

func matchesTarget(rule spec.Tool, target string) bool {
	if rule.Name == "WebFetch" {
		return rule.MatchesURL(target)
	}
	return rule.MatchesName(target)
}

func words(c shell.Command) []string { return append([]string{c.Words[0].Text}, c.Args()...) }
