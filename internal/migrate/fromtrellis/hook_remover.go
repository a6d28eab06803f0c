package fromtrellis

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A hookRemover takes Trellis's hooks out of a JSON settings file. It removes the
// list elements that mention a target, and the lists and objects that held nothing
// else. All other bytes stay.
type hookRemover struct {
	targets []string // the paths of Trellis's hook scripts and plugins
	removed []string // the strings that mentioned a target
	// emptied is true if nothing of the team's is left.
	emptied bool
	// entriesLeft is true if a target is mentioned outside any list.
	entriesLeft bool
}

// removeFrom returns the file without the hooks.
func (r *hookRemover) removeFrom(source string) (string, error) {
	body, hasBOM := strings.CutPrefix(source, bom)
	if strings.TrimSpace(body) == "" {
		return source, nil
	}
	root, err := hujson.Parse([]byte(body + "\n")) // a last comment needs its line end
	if err != nil {
		return "", err
	}
	r.cut(&root)
	r.entriesLeft = r.mention(root) != ""
	if object, ok := root.Value.(*hujson.Object); ok {
		isSetting := func(m hujson.ObjectMember) bool { return nameOf(m) != "version" }
		r.emptied = root.IsStandard() && !slices.ContainsFunc(object.Members, isSetting) // comments are the team's too
	}
	packed := strings.TrimSuffix(string(root.Pack()), "\n")
	if hasBOM {
		packed = bom + packed
	}
	return packed, nil
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// mention returns the string in v, outside any list, that mentions a target, or "".
func (r *hookRemover) mention(v hujson.Value) string {
	switch value := v.Value.(type) {
	case hujson.Literal:
		command := strings.ReplaceAll(value.String(), `\`, "/")
		if slices.ContainsFunc(r.targets, func(target string) bool { return strings.Contains(command, target) }) {
			return value.String()
		}
	case *hujson.Object:
		for _, member := range value.Members {
			if command := r.mention(member.Value); command != "" {
				return command
			}
		}
	}
	return ""
}

// cut removes the hooks within v, and reports whether that left it empty.
func (r *hookRemover) cut(v *hujson.Value) (emptied bool) {
	switch value := v.Value.(type) {
	case *hujson.Array:
		had := len(value.Elements)
		judge := func(element *hujson.Value) (first, last *hujson.Value, remove bool) {
			if command := r.mention(*element); command != "" {
				r.removed = append(r.removed, command)
				return element, element, true
			}
			return element, element, r.cutGroup(element)
		}
		value.Elements = drop(value.Elements, &value.AfterExtra, judge)
		return had > 0 && len(value.Elements) == 0
	case *hujson.Object:
		had := len(value.Members)
		judge := func(member *hujson.ObjectMember) (first, last *hujson.Value, remove bool) {
			return &member.Name, &member.Value, r.cut(&member.Value)
		}
		value.Members = drop(value.Members, &value.AfterExtra, judge)
		return had > 0 && len(value.Members) == 0
	}
	return false
}

// cutGroup is cut for a list's element. A group such as {matcher, hooks} counts as
// empty once it has lost its list of hooks.
func (r *hookRemover) cutGroup(v *hujson.Value) (emptied bool) {
	group, isObject := v.Value.(*hujson.Object)
	if !isObject {
		return r.cut(v)
	}
	had := len(group.Members)
	r.cut(v)
	return len(group.Members) < had
}

// drop removes the entries of a list or an object for which judge says so. Judge
// also returns the values that start and end an entry. The comments before a
// removed entry stay, and no comma is left at the end unless one was there.
func drop[T any](entries []T, closing *hujson.Extra, judge func(*T) (first, last *hujson.Value, remove bool)) []T {
	var kept []int
	var comments hujson.Extra
	var lastKept, final *hujson.Value
	for i := range entries {
		first, last, remove := judge(&entries[i])
		final = last
		if remove {
			comments = commentsOf(afterComments(comments, first.BeforeExtra))
			continue
		}
		first.BeforeExtra, comments = afterComments(comments, first.BeforeExtra), nil
		kept, lastKept = append(kept, i), last
	}
	*closing = afterComments(comments, *closing)
	if lastKept != nil && lastKept != final && final.AfterExtra == nil {
		*closing, lastKept.AfterExtra = append(lastKept.AfterExtra, *closing...), nil
	}
	remaining := make([]T, len(kept))
	for n, i := range kept {
		remaining[n] = entries[i]
	}
	return remaining
}

// commentsOf takes the white space and comments between two values, and returns
// them up to the end of the last comment.
func commentsOf(gap hujson.Extra) hujson.Extra {
	return hujson.Extra(strings.TrimRight(string(gap), " \t\r\n"))
}

// afterComments appends gap to comments. It keeps a line end between them, since
// the last comment may be a // one.
func afterComments(comments, gap hujson.Extra) hujson.Extra {
	if len(comments) == 0 {
		return gap
	}
	if !strings.HasPrefix(strings.TrimLeft(string(gap), " \t\r"), "\n") {
		comments = append(comments, '\n')
	}
	return append(comments, gap...)
}
