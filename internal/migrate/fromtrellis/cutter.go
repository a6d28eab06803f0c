package fromtrellis

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// An entryCutter removes from JSON the list elements that name a target, and
// the containers that held nothing else. All other bytes stay.
type entryCutter struct {
	targets []string
	removed []string // the texts that named a target
	// emptied is true if nothing of the team's is left.
	emptied bool
	// entriesLeft is true if a target is named outside any list.
	entriesLeft bool
}

func (c *entryCutter) from(source string) (string, error) {
	body, hasBOM := strings.CutPrefix(source, bom)
	if strings.TrimSpace(body) == "" {
		return source, nil
	}
	root, err := hujson.Parse([]byte(body + "\n")) // a last comment needs its line end
	if err != nil {
		return "", err
	}
	c.cut(&root)
	c.entriesLeft = c.named(root) != ""
	if object, ok := root.Value.(*hujson.Object); ok {
		c.emptied = root.IsStandard() && !slices.ContainsFunc(object.Members, func(m hujson.ObjectMember) bool { return nameOf(m) != "version" })
	}
	packed := strings.TrimSuffix(string(root.Pack()), "\n")
	if hasBOM {
		packed = bom + packed
	}
	return packed, nil
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// named returns the text in v, outside any list, that names a target.
func (c *entryCutter) named(v hujson.Value) string {
	switch value := v.Value.(type) {
	case hujson.Literal:
		command := strings.ReplaceAll(value.String(), `\`, "/")
		if slices.ContainsFunc(c.targets, func(target string) bool { return strings.Contains(command, target) }) {
			return value.String()
		}
	case *hujson.Object:
		for _, member := range value.Members {
			if command := c.named(member.Value); command != "" {
				return command
			}
		}
	}
	return ""
}

// cut reports whether v lost its last list, and so has no purpose left.
func (c *entryCutter) cut(v *hujson.Value) (spent bool) {
	switch value := v.Value.(type) {
	case *hujson.Array:
		had := len(value.Elements)
		value.Elements = drop(value.Elements, &value.AfterExtra, func(element *hujson.Value) (first, last *hujson.Value, goes bool) {
			if command := c.named(*element); command != "" {
				c.removed = append(c.removed, command)
				return element, element, true
			}
			return element, element, c.cutGroup(element)
		})
		return had > 0 && len(value.Elements) == 0
	case *hujson.Object:
		had := len(value.Members)
		value.Members = drop(value.Members, &value.AfterExtra, func(member *hujson.ObjectMember) (first, last *hujson.Value, goes bool) {
			return &member.Name, &member.Value, c.cut(&member.Value)
		})
		return had > 0 && len(value.Members) == 0
	}
	return false
}

// cutGroup is cut for a list's element: a matcher goes with its last hook.
func (c *entryCutter) cutGroup(v *hujson.Value) (spent bool) {
	group, isObject := v.Value.(*hujson.Object)
	if !isObject {
		return c.cut(v)
	}
	had := len(group.Members)
	c.cut(v)
	return len(group.Members) < had
}

// drop removes the entries of a list or an object that go. The comments before
// them stay, and no comma is left at the end unless one was there.
func drop[T any](entries []T, closing *hujson.Extra, judge func(*T) (first, last *hujson.Value, goes bool)) []T {
	var kept []int
	var comments hujson.Extra
	var lastKept, final *hujson.Value
	for i := range entries {
		first, last, goes := judge(&entries[i])
		final = last
		if goes {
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

// commentsOf returns a gap up to the end of its last comment.
func commentsOf(gap hujson.Extra) hujson.Extra {
	return hujson.Extra(strings.TrimRight(string(gap), " \t\r\n"))
}

// afterComments joins a gap to comments, of which the last may run to a line end.
func afterComments(comments, gap hujson.Extra) hujson.Extra {
	if len(comments) == 0 {
		return gap
	}
	if !strings.HasPrefix(strings.TrimLeft(string(gap), " \t\r"), "\n") {
		comments = append(comments, '\n')
	}
	return append(comments, gap...)
}
