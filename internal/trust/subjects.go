package trust

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A subject is one thing to approve, under the name and digest that the client records.
type subject struct{ label, name, digest string }

func (r *records) subjects(each string) []subject {
	switch each {
	case "agent":
		return r.agents()
	case "server":
		return r.servers()
	case "hook":
		return r.hooks()
	}
	return []subject{{}}
}

func (r *records) agents() []subject {
	project := os.DirFS(r.root)
	files, _ := fs.Glob(project, r.platform.Agent.PathFor("*")) // a platform without agents matches none
	var agents []subject
	for _, file := range files {
		data, _ := fsx.ReadFile(project, file, trellisdir.MaxTextBytes)
		name := strings.TrimSuffix(path.Base(file), path.Ext(file))
		agents = append(agents, subject{label: name, name: name, digest: fmt.Sprintf("%x", sha256.Sum256(data))})
	}
	return agents
}

func (r *records) servers() (servers []subject) {
	for _, file := range r.platform.MCP.Files {
		named, _ := hook.Lookup(r.read(filepath.Join(r.root, file)), r.platform.MCP.At...).(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(named)) {
			servers = append(servers, subject{label: name, name: name})
		}
	}
	return servers
}

// hooks lists our entries as Codex identifies them: by the file in the main
// checkout, the event and the position, with a digest of the normalised entry.
func (r *records) hooks() []subject {
	entries := r.platform.Hooks.Entries
	file := fsx.PathIn(r.mainRoot, entries.File)
	events, _ := hook.Lookup(r.read(file), entries.At...).(map[string]any)
	var hooks []subject
	for _, event := range slices.Sorted(maps.Keys(events)) {
		groups, _ := events[event].([]any)
		for i, group := range groups {
			handlers, _ := hook.Lookup(group, "hooks").([]any)
			for j, handler := range handlers {
				fields, _ := handler.(map[string]any)
				if command, _ := fields["command"].(string); strings.Contains(command, callback.Marker(r.platform.Name)) {
					hooks = append(hooks, subject{
						label: event,
						name:  fmt.Sprintf("%s:%s:%d:%d", file, snakeCase(event), i, j),
						digest: hookDigest(snakeCase(event), hook.Lookup(group, "matcher"),
							maps.Clone(fields), entries.WindowsKey),
					})
				}
			}
		}
	}
	return hooks
}

func hookDigest(event string, matcher any, handler map[string]any, windowsKey string) string {
	if windows, given := handler[windowsKey]; given && filepath.Separator == '\\' {
		handler["command"] = windows
	}
	delete(handler, windowsKey)
	handler["async"] = false
	identity := map[string]any{"event_name": event, "hooks": []any{handler}}
	if matcher != nil {
		identity["matcher"] = matcher
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text.JSON(identity))))
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}
