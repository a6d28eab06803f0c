// Package usertemplate runs the templates that users write. They get only
// functions whose result is the same on every machine, and limits on time and memory.
package usertemplate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// Limits on one run of a .md.tmpl source. Its output may reach MaxTextBytes.
const (
	MaxIncludeDepth  = 16
	MaxTemplateSteps = 200_000 // turns of a loop, and calls of a template
	// maxTemplateBytes bounds the values that functions return, in all.
	maxTemplateBytes = 128 << 20
)

// Extension marks a source file as a template.
const Extension = ".tmpl"

// Data is the dot of a source template.
type Data struct {
	Vars any
	// Command is how prompts should call this program.
	Command string
	run     *templateRun
}

// Platform is the name of the platform that the text is for.
func (d Data) Platform() string {
	d.run.readPlatform = true
	return d.run.platform
}

// A Source is a .md.tmpl file with the settings that it can read.
type Source struct {
	Folder     trellisdir.Source // where the file and its includes are
	Path, Text string
	Vars       *yaml.Node // the config's vars, or nil
	Command    string
}

// Run returns the text for a platform, as far as it got, and reports whether
// the template asked which platform that is.
func (s Source) Run(platform string) (text string, readPlatform bool, problems schemas.Diagnostics) {
	run := &templateRun{source: s.Folder, platform: platform}
	run.dot = func() any {
		data := Data{Vars: map[string]any{}, Command: s.Command, run: run}
		if s.Vars != nil {
			data.Vars = withIntegers(schemas.Value(s.Vars)) // a copy, since Sprig's set changes a map
		}
		return data
	}
	text, problems = run.execute(s.Path, s.Text)
	return text, run.readPlatform, problems
}

// A templateRun is one execution of a template with its includes.
type templateRun struct {
	source       trellisdir.Source
	dot          func() any
	extra        template.FuncMap
	platform     string
	readPlatform bool

	steps, bytes, depth int
}

// execute returns the output as far as it got.
func (r *templateRun) execute(name, text string) (string, schemas.Diagnostics) {
	output, err := r.run(name, text)
	if err != nil {
		return output, schemas.Diagnostics{templateError(r.source.Dir+"/"+name, name, err)}
	}
	return output, nil
}

func (r *templateRun) run(name, text string) (string, error) {
	parsed, err := template.New(name).Option("missingkey=error").Funcs(r.functions(text)).Parse(text)
	if err != nil {
		return "", err
	}
	step := template.Must(parsed.New("\x00step").Parse("{{templateStep}}")).Root.Nodes[0]
	for _, t := range parsed.Templates() {
		if t.Name() != "\x00step" {
			countSteps(t.Root, step, true)
		}
	}
	var output limitedBuilder
	err = parsed.Execute(&output, r.dot())
	return output.String(), err
}

// Run runs a platform's template on data. It has the functions and limits of a
// source template, and those in extra, but cannot include files.
func Run(file, text string, extra template.FuncMap, data any) (string, schemas.Diagnostics) {
	run := templateRun{source: trellisdir.Source{Dir: path.Dir(file)}, dot: func() any { return data }, extra: extra}
	return run.execute(path.Base(file), text)
}

// countSteps puts step wherever a template can repeat itself, so that a loop
// which prints nothing still meets a limit.
func countSteps(list *parse.ListNode, step parse.Node, repeats bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		default:
			continue
		}
		countSteps(branch.List, step, branch.NodeType == parse.NodeRange)
		countSteps(branch.ElseList, step, false)
	}
	if repeats {
		list.Nodes = append([]parse.Node{step}, list.Nodes...)
	}
}

var errTooManySteps = fmt.Errorf("the template takes more than the limit of %d steps", MaxTemplateSteps)

func (r *templateRun) step() (string, error) {
	r.steps++
	if r.steps > MaxTemplateSteps {
		return "", errTooManySteps
	}
	return "", nil
}

// include returns a file of the same source folder, run first if it is a template.
func (r *templateRun) include(name string, _ ...any) (string, error) {
	name = path.Clean(name)
	if !fs.ValidPath(name) {
		return "", fmt.Errorf("%s is outside %s", name, r.source.Dir)
	}
	// This checkout's own state differs from machine to machine.
	if strings.HasPrefix(name, ".") {
		return "", fmt.Errorf("%s is not part of the source", name)
	}
	r.depth++
	if r.depth > MaxIncludeDepth {
		return "", fmt.Errorf("includes nest deeper than the limit of %d", MaxIncludeDepth)
	}
	defer func() { r.depth-- }()
	data, err := fsx.ReadFile(r.source.FS, name, trellisdir.MaxTextBytes)
	if err != nil {
		return "", err
	}
	text, problems := schemas.DecodeText(r.source.Dir+"/"+name, data)
	if problems != nil || !strings.HasSuffix(name, Extension) {
		return text, problems.Err()
	}
	return r.run(name, text)
}

// withIntegers lets a template compare and add whole numbers. Fractions stay
// as typed, since 1.10 is more often a version.
func withIntegers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return int(n)
		}
	case map[string]any:
		for key, element := range value {
			value[key] = withIntegers(element)
		}
	case []any:
		for i, element := range value {
			value[i] = withIntegers(element)
		}
	}
	return value
}

type limitedBuilder struct{ strings.Builder }

func (b *limitedBuilder) Write(data []byte) (int, error) {
	if b.Len()+len(data) > trellisdir.MaxTextBytes {
		return 0, fmt.Errorf("the template's output passes the limit of %d MiB", trellisdir.MaxTextBytes>>20)
	}
	return b.Builder.Write(data)
}

// templateError places an error of the template called name in its file.
func templateError(file, name string, err error) schemas.Diagnostic {
	at := schemas.FileStart(file)
	if errors.Is(err, errTooManySteps) {
		return schemas.Errorf(at, "%v", errTooManySteps)
	}
	message, placed := strings.CutPrefix(err.Error(), "template: "+name+":")
	if placed {
		var place string
		place, message, _ = strings.Cut(message, ": ")
		if n, _ := fmt.Sscanf(place, "%d:%d", &at.Line, &at.Col); n == 2 {
			at.Col++ // text/template counts columns from 0
		}
		message = strings.TrimPrefix(message, fmt.Sprintf("executing %q ", name))
	}
	return schemas.Errorf(at, "template: %s", message)
}
