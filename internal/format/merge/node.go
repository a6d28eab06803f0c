package merge

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A node is a JSON value with all the text between its parts, so that it
// prints back exactly.
type node struct {
	open    byte   // '{', '[', or 0 for a literal
	literal string // as written
	text    string // what a string literal says
	items   []*item
	comma   bool   // the last item has a comma
	tail    string // the gap before the closing bracket
	line    int
	ours    bool             // the layout of this list is ours to choose, and this run changed it
	index   map[string]*item // by name; built on first use
	rising  bool             // the members are known to go from weak to strong
	ahead   *lookahead       // valid while items are only added in the planned order
}

// An item is a member or an element.
type item struct {
	name   string // a member's key; an element's hash, once indexed
	before string // the gap after the bracket or comma
	label  string // a member's text from its key up to its value
	value  *node
	after  string // the gap before the comma
}

func nodeOf(value any) (*node, error) {
	data, err := text.MarshalJSON(value, "")
	if err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse(data)
	if err != nil {
		return nil, err
	}
	return (&converter{text: string(data)}).node(&parsed), nil
}

// A converter turns the parser's tree into nodes, counting lines as it goes.
type converter struct {
	text          string
	offset, lines int
}

func (c *converter) node(v *hujson.Value) *node {
	c.lines += strings.Count(c.text[c.offset:v.StartOffset], "\n")
	c.offset = v.StartOffset
	n := &node{line: c.lines + 1}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.open, n.tail = '{', string(value.AfterExtra)
		for i := range value.Members {
			name, member := &value.Members[i].Name, &value.Members[i].Value
			n.items = append(n.items, &item{
				name: textOf(c.text[name.StartOffset:name.EndOffset]), before: string(name.BeforeExtra),
				label: c.text[name.StartOffset:member.StartOffset], value: c.node(member), after: string(member.AfterExtra),
			})
			n.comma = member.AfterExtra != nil
		}
	case *hujson.Array:
		n.open, n.tail = '[', string(value.AfterExtra)
		for i := range value.Elements {
			element := &value.Elements[i]
			it := &item{before: string(element.BeforeExtra), value: c.node(element), after: string(element.AfterExtra)}
			n.items = append(n.items, it)
			n.comma = element.AfterExtra != nil
		}
	default:
		n.literal = c.text[v.StartOffset:v.EndOffset]
		n.text = textOf(n.literal)
	}
	return n
}

// textOf returns the text of a string literal, and "" for any other.
func textOf(literal string) (text string) {
	if literal[0] != '"' {
		return ""
	}
	if !strings.Contains(literal, `\`) {
		return literal[1 : len(literal)-1]
	}
	_ = json.Unmarshal([]byte(literal), &text) // the parser has checked it
	return text
}

func (n *node) isString() bool { return strings.HasPrefix(n.literal, `"`) }

func (n *node) print(out *strings.Builder) {
	if n.open == 0 {
		out.WriteString(n.literal)
		return
	}
	out.WriteByte(n.open)
	for i, it := range n.items {
		out.WriteString(it.before)
		out.WriteString(it.label)
		it.value.print(out)
		out.WriteString(it.after)
		if n.comma || i < len(n.items)-1 {
			out.WriteByte(',')
		}
	}
	out.WriteString(n.tail)
	out.WriteByte(n.open + 2) // in ASCII, '[' + 2 is ']' and '{' + 2 is '}'
}

// ordered decodes the value and keeps the order of keys; plain uses Go maps.
func (n *node) ordered() any {
	return n.decode(func(members spec.Fields) any { return members })
}

func (n *node) plain() any {
	return n.decode(func(members spec.Fields) any {
		object := make(map[string]any, len(members))
		for _, member := range members {
			object[member.Key] = member.Value
		}
		return object
	})
}

func (n *node) decode(object func(spec.Fields) any) (value any) {
	switch {
	case n.open == '{':
		members := make(spec.Fields, len(n.items))
		for i, it := range n.items {
			members[i] = spec.Field{Key: it.name, Value: it.value.decode(object)}
		}
		return object(members)
	case n.open == '[':
		list := make([]any, len(n.items))
		for i, it := range n.items {
			list[i] = it.value.decode(object)
		}
		return list
	case n.isString():
		return n.text
	}
	_ = json.Unmarshal([]byte(n.literal), &value) // a number out of range stays nil
	return value
}

// get finds an item by name. Of equal keys the last counts, as in the clients.
func (n *node) get(name string) *item {
	if n.index == nil {
		n.index = make(map[string]*item, len(n.items))
		for _, it := range n.items {
			if n.open == '[' && it.name == "" {
				it.name = hashOf(it.value.plain())
			}
			n.index[it.name] = it
		}
	}
	return n.index[name]
}

func (n *node) commented() bool {
	return hasComment(n.tail) || slices.ContainsFunc(n.items, func(it *item) bool {
		return hasComment(it.before) || hasComment(it.after) || it.value.commented()
	})
}

// holds reports whether a string anywhere in the value equals text.
func (n *node) holds(text string) bool {
	return n.isString() && n.text == text || slices.ContainsFunc(n.items, func(it *item) bool { return it.value.holds(text) })
}
