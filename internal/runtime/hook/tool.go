package hook

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/patch"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// inputKeys lists the keys of a tool's input that clients spell differently.
func inputKeys(tool string) []string {
	switch tool {
	case "Read", platforms.DeleteTool:
		return []string{"file_path"}
	case "Write":
		return []string{"file_path", "content"}
	case "Edit":
		return []string{"file_path", "old_string", "new_string", "replace_all"}
	case "NotebookEdit":
		return []string{"notebook_path", "new_source"}
	case "Bash":
		return []string{"command"}
	case "Glob", "Grep":
		return []string{"path", "pattern", "glob", "no_ignore"}
	case "WebFetch":
		return []string{"url"}
	case "Agent":
		return []string{"subagent_type", "prompt"}
	case "Skill":
		return []string{"skill"}
	}
	return nil
}

// A toolReader turns one client's tool call into a ToolCall.
type toolReader struct {
	dialect *platforms.Hooks
	dir     string
	input   fields
	call    *ToolCall
}

func readTool(e *Event, payload fields) *ToolCall {
	native := payload.text("tool_name")
	if native == "" {
		return nil
	}
	dialect := &e.Platform.Hooks
	r := toolReader{dialect: dialect, dir: e.Dir, input: fields{toolInput(payload), dialect.Input}}
	if dialect.TakesLists {
		r.decodeLists()
	}
	r.call = &ToolCall{Dir: e.Dir, native: native, names: canonicalNames(dialect, native)}
	if r.call.names == nil {
		r.call.names = []string{cmp.Or(mcpName(dialect, native, payload, e.Policy.Servers), native)}
	}
	r.call.Name = r.call.names[0]
	if slices.Contains(r.call.names, "Write") && r.input.value("content") != nil && r.input.value("old_string") == nil {
		r.call.Name = "Write"
	}
	r.renameInput()
	r.findTargets()
	return r.call
}

// toolInput copes with Copilot, which may send the input as text: a patch, or JSON.
func toolInput(payload fields) object {
	switch input := payload.value("tool_input").(type) {
	case object:
		return input
	case string:
		if decoded := decodeObject(input); decoded != nil {
			return decoded
		}
		return object{"patch": input}
	}
	return object{}
}

// decodeLists makes a list of each target that is one in JSON text.
func (r *toolReader) decodeLists() {
	for _, key := range []string{"command", "file_path", "pattern", "url"} {
		value, path := r.input.find(key)
		if encoded, _ := value.(string); strings.HasPrefix(strings.TrimSpace(encoded), "[") {
			if list := decodeObject(`{"list":` + encoded + `}`)["list"]; list != nil {
				r.input.values[path] = list
			}
		}
	}
}

func canonicalNames(dialect *platforms.Hooks, native string) []string {
	var names []string
	for name, natives := range dialect.Tools {
		if slices.Contains(natives, native) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// renameInput gives the call its input under Claude's keys.
func (r *toolReader) renameInput() {
	r.call.Input = maps.Clone(r.input.values)
	r.call.origins = map[string]string{}
	for _, key := range inputKeys(r.call.Name) {
		if value, path := r.input.find(key); value != nil {
			delete(r.call.Input, path)
			r.call.Input[key], r.call.origins[key] = value, path
		}
	}
}

func (r *toolReader) findTargets() {
	call := r.call
	switch call.Name {
	case "Bash":
		r.findCommand()
	case "Read":
		call.Reads = r.paths(r.input.value("file_path"))
		r.setPath(call.Reads)
	case "Glob", "Grep":
		call.Reads = r.paths(r.input.value("path"))
	case "ReadMcpResourceTool":
		if address := r.input.text("uri"); strings.HasPrefix(address, "file://") {
			call.Reads = r.paths(address)
		}
		for _, path := range r.paths(r.input.value("download_path")) {
			call.Changes = append(call.Changes, Change{Path: path})
		}
	case "Agent":
		call.moreAgents = r.input.others("subagent_type")
	case "NotebookEdit":
		for _, path := range r.paths(r.input.value("notebook_path")) {
			call.Changes = append(call.Changes, Change{Path: path, Content: r.input.text("new_source")})
		}
	case "Write", "Edit", platforms.DeleteTool:
		r.findChanges()
	default:
		if _, tool, isMCP := (spec.Tool{Name: call.Name}).MCP(); isMCP {
			r.findMCPTargets(tool)
		}
	}
}

func (r *toolReader) findCommand() {
	r.call.lines = r.commandLines(r.input)
	command := strings.Join(r.call.lines, "\n")
	if r.call.lines != nil {
		r.call.Input["command"] = command
	}
	r.call.mayBeBash = r.dialect.RunsEitherShell(r.call.native, runtime.GOOS)
	r.call.Command, r.call.PowerShell = command, r.dialect.RunsPowerShell(r.call.native, runtime.GOOS)
	if dir := r.input.text("cwd"); dir != "" {
		r.call.Dir = r.absolute(r.dir, dir)
	}
	if !strings.Contains(command, patch.Start) {
		return
	}
	// Codex applies a patch that it finds in a shell command itself, and takes a here-document for it in any shell.
	r.call.mayBeBash = r.call.mayBeBash || r.call.PowerShell
	commands, _ := r.call.Commands() // whoever judges the command reports this
	for _, c := range commands {
		r.addPatch(c.Patch(), cmp.Or(c.Dir, r.call.Dir))
	}
}

// commandLines reads a command with its `args`. Where the client's tool takes a
// list, each element is such a command, and runs in a shell of its own.
func (r *toolReader) commandLines(input fields) (lines []string) {
	switch value := input.value("command").(type) {
	case nil:
		return nil
	case string:
		args, _ := input.value("args").([]any)
		for _, arg := range args {
			value += " " + text.ShellWords(fmt.Sprint(arg))
		}
		return []string{value}
	case object:
		if r.dialect.TakesLists {
			return r.commandLines(fields{values: value})
		}
	case []any:
		if r.dialect.TakesLists {
			for _, element := range value {
				one, isObject := element.(object)
				if !isObject {
					one = object{"command": element}
				}
				lines = append(lines, r.commandLines(fields{values: one})...)
			}
			return lines
		}
	}
	r.call.unclear = fmt.Errorf("the command of this %s call is not text", r.call.native)
	return nil
}

func (r *toolReader) findChanges() {
	call := r.call
	deleted := call.Name == platforms.DeleteTool
	if deleted {
		call.Name, call.names = "Edit", []string{"Edit"}
	}
	for _, text := range r.patches() {
		call.patch = true
		r.addPatch(patch.Parse(text), r.dir)
	}
	paths := r.paths(r.input.value("file_path"))
	r.setPath(paths)
	r.addEdits(slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(call.Changes, func(c Change) bool { return c.Path == path })
	}), deleted)
	if len(call.Changes) == 0 {
		call.unclear = fmt.Errorf("this %s call names no file", call.native)
	}
}

// patches returns the call's patch, whichever key holds it. The text of an
// ordinary edit is not one, though it may look like it.
func (r *toolReader) patches() []string {
	var patches []string
	for _, key := range slices.Sorted(maps.Keys(r.call.Input)) {
		text, _ := r.call.Input[key].(string)
		if !slices.Contains([]string{"content", "old_string", "new_string"}, key) && strings.Contains(text, patch.Start) {
			patches = append(patches, text)
		}
	}
	return patches
}

func (r *toolReader) addPatch(changes []patch.Change, dir string) {
	for _, change := range changes {
		change.Path = r.absolute(dir, change.Path)
		r.call.Changes = append(r.call.Changes, Change(change))
	}
}

func (r *toolReader) addEdits(paths []string, deleted bool) {
	edits, _ := r.input.value("edits").([]any)
	if len(edits) == 0 || r.call.Name == "Write" {
		edits = []any{r.input.values}
	}
	for _, values := range edits {
		values, _ := values.(object)
		edit := fields{values, r.dialect.Input}
		change := Change{Deleted: deleted, Old: edit.text("old_string"), Content: edit.text("new_string")}
		if r.call.Name == "Write" {
			change = Change{Whole: true, Content: edit.text("content")}
		}
		targets := paths
		if len(paths) == 0 && !r.call.patch {
			targets = r.paths(edit.value("file_path"))
		}
		for _, change.Path = range targets {
			r.call.Changes = append(r.call.Changes, change)
		}
	}
}

// setPath makes the input's path absolute, as Claude's always is.
func (r *toolReader) setPath(paths []string) {
	if _, single := r.call.Input["file_path"].(string); single && len(paths) == 1 {
		r.call.Input["file_path"] = paths[0]
	}
}

// paths reads a path, or a list of paths or of objects that have one.
func (r *toolReader) paths(value any) []string {
	var paths []string
	switch value := value.(type) {
	case string:
		if value != "" {
			paths = append(paths, r.absolute(r.dir, value))
		}
	case []any:
		for _, element := range value {
			paths = append(paths, r.paths(element)...)
		}
	case object:
		paths = r.paths(fields{value, r.dialect.Input}.value("file_path"))
	}
	return paths
}

func (r *toolReader) absolute(dir, path string) string {
	path = strings.TrimPrefix(path, r.dialect.PathMark)
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, _ := os.UserHomeDir() // without one, the client cannot expand it either
		path = home + path[1:]
	} else if strings.HasPrefix(path, "file://") {
		if link, err := url.Parse(path); err == nil {
			path = link.Path
		}
	}
	return shell.Join(dir, path)
}

// mcpName returns Claude's name for an MCP tool, or "" for any other tool.
func mcpName(dialect *platforms.Hooks, native string, payload fields, servers []string) string {
	if server, tool := payload.text("mcp_server_name"), payload.text("mcp_tool_name"); server != "" && tool != "" {
		return joinMCP(server, tool)
	}
	for _, form := range dialect.MCPNames {
		prefix, separator, namesServer := strings.Cut(strings.TrimSuffix(form, "{tool}"), "{server}")
		rest, found := strings.CutPrefix(native, prefix)
		switch {
		case !found:
		case !namesServer:
			return joinMCP(unknownServer, rest)
		case knownServer(rest, separator, servers) != "":
			server := knownServer(rest, separator, servers)
			return joinMCP(server, rest[len(server)+len(separator):])
		default:
			// A lone "_" or "-" is as likely to be part of a built-in tool's name.
			if server, tool, split := strings.Cut(rest, separator); split && len(prefix+separator) > 1 {
				return joinMCP(server, tool)
			}
		}
	}
	return ""
}

// unknownServer stands in for the server where a client names only the tool.
const unknownServer = "unknown"

func joinMCP(server, tool string) string {
	return strings.TrimSuffix(spec.AnyMCP, "*") + server + "__" + tool
}

// knownServer returns the longest of servers that name starts with. Clients
// change a server's letter case, and turn its punctuation into "_".
func knownServer(name, separator string, servers []string) string {
	fold := strings.NewReplacer("-", "_", ".", "_", " ", "_")
	longest := ""
	for _, server := range servers {
		if len(server) > len(longest) && len(server) < len(name) && strings.HasPrefix(name[len(server):], separator) &&
			strings.EqualFold(fold.Replace(name[:len(server)]), fold.Replace(server)) {
			longest = server
		}
	}
	return longest
}

// nativeInput turns an input in Claude's form back into the client's. It fails
// for a call that has no single counterpart in Claude.
func (t *ToolCall) nativeInput(input object) (object, bool) {
	if t.patch || len(t.lines) > 1 || len(t.Changes) > 1 && !t.IsMCP() {
		return nil, false
	}
	native := maps.Clone(input)
	for key, path := range t.origins {
		if strings.Contains(path, ".") {
			return nil, false
		}
		if value, kept := input[key]; kept {
			delete(native, key)
			native[path] = value
		}
	}
	return native, true
}
