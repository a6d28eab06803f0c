package platforms

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	fasttoml "github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// fill sets p from the values of a valid platform.toml.
func (p *Platform) fill(values table) error {
	tools, _ := values["tools"].(table)
	err := decode(values, p)
	p.nameTools(tools)
	return err
}

// A tomlFile is a project's file, parsed and not yet checked.
type tomlFile struct {
	path      string
	values    table
	positions map[string]unstable.Position
}

func parseTOML(path string, data []byte) (*tomlFile, schemas.Diagnostics) {
	source, problems := schemas.DecodeText(path, data)
	if problems != nil {
		return nil, problems
	}
	if line := lineNestedPast(source, schemas.MaxDepth); line > 0 {
		at := schemas.Position{File: path, Line: line, Col: 1}
		return nil, schemas.Diagnostics{schemas.Errorf(at, "values nest deeper than the limit of %d levels", schemas.MaxDepth)}
	}
	file := &tomlFile{path: path, values: table{}}
	if _, err := toml.Decode(source, &file.values); err != nil {
		return nil, schemas.Diagnostics{tomlError(path, err)}
	}
	file.positions = keyPositions(source)
	return file, nil
}

// at is the position of a top-level key.
func (f *tomlFile) at(key string) schemas.Position {
	position := f.positions["/"+keyIn(f.values, key)]
	return schemas.Position{File: f.path, Line: position.Line, Col: position.Column}
}

// check validates the file. If it is valid, normal gets the values as the
// schema spells them, with letter case put right and lone values made lists.
func (f *tomlFile) check(kind schemas.Kind, normal *table) (*schemas.Document, schemas.Diagnostics) {
	root := new(yaml.Node)
	if err := root.Encode(f.values); err != nil {
		return nil, schemas.Diagnostics{tomlError(f.path, err)}
	}
	setPositions(root, "", f.positions, unstable.Position{Line: 1, Column: 1})
	doc, problems := schemas.Check(kind, f.path, root, nil)
	if problems.HasErrors() {
		return doc, problems
	}
	// Going through TOML once more gives the Go types that a built-in file's values have.
	var values table
	var data []byte
	err := doc.Root.Decode(&values)
	if err == nil {
		data, err = toml.Marshal(values)
	}
	if *normal = (table{}); err == nil {
		err = fasttoml.Unmarshal(data, normal)
	}
	if err != nil {
		problems.Add(schemas.Errorf(schemas.FileStart(f.path), "%v", err))
	}
	return doc, problems
}

// lineNestedPast finds brackets that would take the parsers' recursion too deep.
func lineNestedPast(source string, limit int) int {
	depth := 0
	for i, c := range []byte(source) {
		switch c {
		case '[', '{':
			depth++
			if depth > limit {
				return strings.Count(source[:i], "\n") + 1
			}
		case ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return 0
}

// checkValues finds the faults in a platform.toml that its schema cannot.
func checkValues(doc *schemas.Document, values table) (problems schemas.Diagnostics) {
	checkPattern := func(path string, groups int) {
		steps := strings.Split(path, ".")
		node := doc.Find(steps...)
		if node == nil {
			return
		}
		if pattern, err := regexp.Compile(node.Value); err != nil {
			problems.Add(schemas.Errorf(doc.At(steps...), "%v", err))
		} else if pattern.NumSubexp() < groups {
			problems.Add(schemas.Errorf(doc.At(steps...), "%s needs a group, in parentheses, around the text to read", path))
		}
	}
	checkPattern("models", 0)
	checkPattern("hooks.context.plain_read", 0)
	for _, target := range []string{"agent", "inline", "command"} {
		checkPattern(target+".refused_names", 0)
	}
	checkPattern("mcp.variables.misreads", 0)
	checkPattern("import.mcp.variables.misreads", 0)
	checkPattern("permissions.lines.read_start", 0)
	checkPattern("permissions.lines.read_words", 1)
	checkPattern("permissions.lines.read_decision", 1)
	for i := range texts(values["escapes"]) {
		checkPattern("escapes."+strconv.Itoa(i)+".match", 0)
		checkPattern("escapes."+strconv.Itoa(i)+".undo", 0)
	}
	tools, _ := values["tools"].(table)
	checkTools := func(path string) {
		for _, tool := range toolPlaceholders(fmt.Sprint(get(values, path))) {
			if firstName(toolTable(tools[tool])) == "" {
				at := doc.At(strings.Split(path, ".")...)
				problems.Add(schemas.Errorf(at, "%s has {%s}, but [tools] gives %[2]s no name", path, tool))
			}
		}
	}
	checkTools("hooks.calls.powershell_on_windows")
	forms, _ := get(values, "permissions.forms").(table)
	for _, form := range slices.Sorted(maps.Keys(forms)) {
		checkTools("permissions.forms." + form)
	}
	problems = append(problems, checkForms(doc, values)...)
	if style := fmt.Sprint(get(values, "permissions.style")); style == string(RuleLines) || style == string(RuleTables) {
		if doc.Find("permissions", style) == nil {
			problems.Add(schemas.Errorf(doc.At("permissions", "style"), "this style needs the table [permissions.%s]", style))
		}
	}
	return problems
}

func tomlError(file string, err error) schemas.Diagnostic {
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		at := schemas.Position{File: file, Line: syntax.Position.Line, Col: syntax.Position.Col}
		return schemas.Errorf(at, "invalid TOML: %s", syntax.Message)
	}
	return schemas.Errorf(schemas.FileStart(file), "invalid TOML: %v", err)
}

// keyPositions maps each key's path, with its list indexes, to its place.
func keyPositions(source string) map[string]unstable.Position {
	var parser unstable.Parser
	parser.Reset([]byte(source))
	positions, elements := map[string]unstable.Position{}, map[string]int{}
	var lineStarts []int
	for offset := range len(source) {
		if offset == 0 || source[offset-1] == '\n' {
			lineStarts = append(lineStarts, offset)
		}
	}
	keyPath := func(path string, node *unstable.Node) string {
		for keys := node.Key(); keys.Next(); {
			path += "/" + string(keys.Node().Data)
			offset := int(keys.Node().Raw.Offset)
			line, _ := slices.BinarySearch(lineStarts, offset+1)
			if _, seen := positions[path]; !seen {
				positions[path] = unstable.Position{Line: line, Column: offset - lineStarts[line-1] + 1}
			}
		}
		return path
	}
	var visit func(path string, node *unstable.Node)
	visit = func(path string, node *unstable.Node) {
		if node.Kind == unstable.KeyValue {
			path, node = keyPath(path, node), node.Value()
		}
		for i, children := 0, node.Children(); children.Next(); i++ {
			if node.Kind == unstable.Array {
				visit(path+"/"+strconv.Itoa(i), children.Node())
			} else {
				visit(path, children.Node())
			}
		}
	}
	for table := ""; parser.NextExpression(); {
		switch expression := parser.Expression(); expression.Kind {
		case unstable.Table:
			table = keyPath("", expression)
		case unstable.ArrayTable:
			list := keyPath("", expression)
			table = list + "/" + strconv.Itoa(elements[list])
			elements[list]++
		default:
			visit(table, expression)
		}
	}
	return positions
}

// setPositions gives every node the position of its key. A value that the file
// does not have, because it is inherited, gets that of the table around it.
func setPositions(node *yaml.Node, path string, positions map[string]unstable.Position, at unstable.Position) {
	if own, ok := positions[path]; ok {
		at = own
	}
	node.Line, node.Column = at.Line, at.Column
	for i, child := range node.Content {
		step := strconv.Itoa(i)
		if node.Kind == yaml.MappingNode {
			step = node.Content[i-i%2].Value
		}
		setPositions(child, path+"/"+step, positions, at)
	}
}
