package schemas

import (
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"gopkg.in/yaml.v3"
)

func (d *Document) validate(kind Kind) (problems Diagnostics) {
	s := schemaOf(kind)
	value := Value(d.Root)
	if isAssembled(kind) && s.assembled().Validate(value) == nil {
		return nil
	}
	err := s.compiled().Validate(value)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		for _, cause := range causes(failure) {
			problems.Add(d.explain(cause, s.shape()))
		}
	} else if err != nil {
		problems.Add(Errorf(FileStart(d.File), "%v", err))
	}
	return problems
}

// causes flattens a failure to its leaves. Of alternatives it keeps the one
// that got furthest, which is most likely the one that was meant.
func causes(failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(failure.Causes) == 0 {
		return []*jsonschema.ValidationError{failure}
	}
	keyword := path.Base(failure.KeywordLocation)
	var leaves []*jsonschema.ValidationError
	for _, cause := range failure.Causes {
		more := causes(cause)
		if keyword != "anyOf" && keyword != "oneOf" {
			leaves = append(leaves, more...)
		} else if leaves == nil || progress(more[0]) > progress(leaves[0]) {
			leaves = more
		}
	}
	return leaves
}

func progress(leaf *jsonschema.ValidationError) int {
	depth := 2 * strings.Count(leaf.InstanceLocation, "/")
	if path.Base(leaf.KeywordLocation) != "type" {
		depth++
	}
	return depth
}

// explain words one failure for the person who typed the file.
func (d *Document) explain(leaf *jsonschema.ValidationError, root *shape) Diagnostic {
	steps := pointerSteps(leaf.InstanceLocation)
	at, label := d.At(steps...), ""
	if len(steps) > 0 {
		label = strings.Join(steps, ".") + ": "
	}
	node, s := d.shapeAt(steps, root)
	switch keyword := path.Base(leaf.KeywordLocation); {
	case keyword == "required":
		keys := strings.ReplaceAll(strings.TrimPrefix(leaf.Message, "missing properties: "), "'", `"`)
		return Errorf(at, "%s%s is missing", label, keys).WithHint("add it")
	case s != nil && s.Message != "":
		return Errorf(at, "%s%s", label, s.Message)
	case keyword == "enum" && s != nil && len(s.choices()) > 0:
		return Errorf(at, "%sunknown value %q", label, node.Value).Suggesting(node.Value, s.choices())
	case keyword == "type":
		plain := strings.NewReplacer("object", "a map", "array", "a list", "string", "text", "boolean", "true or false",
			"integer", "a whole number", "number", "a number", "null", "nothing")
		return Errorf(at, "%s%s", label, plain.Replace(leaf.Message))
	}
	return Errorf(at, "%s%s", label, leaf.Message)
}

func (d *Document) shapeAt(steps []string, root *shape) (*yaml.Node, *shape) {
	node, s := d.Root, root.resolve(root, d.Root)
	for _, step := range steps {
		_, next := child(node, step)
		if next == nil || s == nil {
			return node, nil
		}
		if node.Kind == yaml.SequenceNode {
			s = s.Items
		} else {
			_, s, _ = s.property(step)
		}
		node, s = next, s.resolve(root, next)
	}
	return node, s
}

func pointerSteps(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		if unescaped, err := url.PathUnescape(step); err == nil {
			step = unescaped
		}
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return steps
}
