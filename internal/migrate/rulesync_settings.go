package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// readFile reads STEM.jsonc, or else STEM.json. Without either it is empty.
func (r *rulesync) readFile(stem string) (values spec.Fields, file string, err error) {
	if file = stem + ".jsonc"; !r.exists(file) {
		if file = stem + ".json"; !r.exists(file) {
			return nil, file, nil
		}
	}
	r.seen[file] = true
	data, err := fsx.ReadFile(r.Tree, file, merge.MaxBytes)
	if err == nil {
		values, err = merge.Decode(file, merge.JSONC, data)
	}
	return values, file, err
}

// A rulesyncBlock is the part of a file for all clients, or for one.
type rulesyncBlock struct {
	file     string
	platform *platforms.Platform // nil for all
	members  spec.Fields
}

// blocks returns what a file has under a key, the shared block first.
func (r *rulesync) blocks(stem, key string) ([]rulesyncBlock, error) {
	values, file, err := r.readFile(rulesyncDir + "/" + stem)
	shared, _ := values.Get(key).(spec.Fields)
	blocks := []rulesyncBlock{{file, nil, shared}}
	for _, member := range values {
		section, isSection := member.Value.(spec.Fields)
		own, _ := section.Get(key).(spec.Fields)
		p := r.platform(member.Key)
		if p != nil && own != nil {
			blocks = append(blocks, rulesyncBlock{file, p, own})
		}
		if isSection && member.Key != key && (p == nil || own == nil || len(section) > 1) {
			r.Skip(file, "the settings for "+member.Key+" alone: they stay in that client's own file")
		}
	}
	return blocks, err
}

func (r *rulesync) readSettings() error {
	servers, badServers := r.blocks("mcp", "mcpServers")
	rules, badRules := r.blocks("permissions", "permission")
	hooks, badHooks := r.blocks("hooks", "hooks")
	if err := cmp.Or(badServers, badRules, badHooks); err != nil {
		return err
	}
	for _, block := range servers {
		for _, member := range block.members {
			if err := r.readServer(block, member); err != nil {
				r.Skip(block.file, "the MCP server "+member.Key+": "+Reason(err))
			}
		}
	}
	for _, block := range rules {
		r.readRules(block)
	}
	for _, block := range hooks {
		r.readHooks(block)
	}
	r.readIgnore()
	return nil
}

// rulesyncFormat is the platform in whose format rulesync keeps what all clients
// share. That is a fact about rulesync, so no project's platform can change it.
var rulesyncFormat = sync.OnceValue(func() *platforms.Platform {
	builtin, _ := platforms.Open(nil).Select([]string{spec.AllPlatforms})
	return builtin[slices.IndexFunc(builtin, func(p *platforms.Platform) bool { return p.Import.RulesyncShared })]
})

func (r *rulesync) readServer(block rulesyncBlock, member spec.Field) error {
	if member.Key == "$schema" || slices.Contains(r.source().ServerNames(), member.Key) {
		return nil
	}
	fields, _ := member.Value.(spec.Fields)
	shared := r.settings.server(member.Key)
	if block.platform != nil && shared != nil && fields == nil {
		shared.without = append(shared.without, block.platform.Name)
		return nil
	}
	server, err := rulesyncServer(member.Key, fields)
	switch {
	case err != nil:
		return err
	case shared != nil && (block.platform == nil || !settings.Reconcile(shared.Server, server, block.platform)):
		return errors.New("it differs too much from the other one of that name")
	case shared != nil:
		return nil
	case fields.Get("enabled") == false || fields.Get("disabled") == true:
		server.Platforms = []string{}
	case block.platform != nil:
		server.Platforms = []string{block.platform.Name}
	default:
		server.Platforms = r.targets(block.file, fields.Get("targets"))
	}
	r.servers[server.Name] = true
	r.settings.addServer(block.file, server)
	return nil
}

// rulesyncServer reads a server, which has the form of Claude's but for a few keys.
func rulesyncServer(name string, fields spec.Fields) (*spec.Server, error) {
	var plain spec.Fields
	for _, field := range fields {
		switch argv, isList := field.Value.([]any); {
		case field.Key == "enabledTools" || field.Key == "disabledTools":
			return nil, errors.New("the source cannot limit its tools by " + field.Key + "; use permission rules")
		case slices.Contains([]string{"description", "enabled", "disabled", "targets"}, field.Key),
			fmt.Sprint(field.Value) == "[]":
		case field.Key == "type" || field.Key == "transport":
			kind := strings.NewReplacer("local", "stdio", "streamable-", "").Replace(fmt.Sprint(field.Value))
			isType := func(other spec.Field) bool { return other.Key == "type" }
			plain = append(slices.DeleteFunc(plain, isType), spec.Field{Key: "type", Value: kind})
		case field.Key == "httpUrl":
			plain = append(plain, spec.Field{Key: "url", Value: field.Value})
		case field.Key == "command" && isList:
			more, _ := fields.Get("args").([]any)
			args := slices.Concat(argv[1:], more)
			plain = append(plain, spec.Field{Key: "command", Value: argv[0]}, spec.Field{Key: "args", Value: args})
		case plain.Get(field.Key) == nil:
			plain = append(plain, field)
		}
	}
	p := rulesyncFormat()
	servers := spec.Fields{{Key: name, Value: plain}}
	content, _ := json.Marshal(spec.Fields{{Key: p.MCP.At[0], Value: servers}}) // it came from JSON
	found, err := settings.Read(fstest.MapFS{p.MCP.Files[0]: {Data: content}}, p)
	switch {
	case len(found.Servers) > 0:
		return found.Servers[0].Server, nil
	case len(found.Left) > 0:
		return nil, errors.New(found.Left[0].Why)
	}
	return nil, cmp.Or(err, errors.New("it is not a server"))
}

func (r *rulesync) readHooks(block rulesyncBlock) {
	canonical, isMatcher := rulesyncFormat(), func(f spec.Field) bool { return f.Key == "matcher" }
	for _, member := range block.members {
		event := member.Key
		if event == "beforeSubmitPrompt" {
			event = string(spec.UserPromptSubmit)
		} else if event != "" {
			event = strings.ToUpper(event[:1]) + event[1:]
		}
		handlers, _ := member.Value.([]any)
		for _, handler := range handlers {
			fields, _ := handler.(spec.Fields)
			h, err := readHook(canonical, event, slices.DeleteFunc(slices.Clone(fields), isMatcher))
			matcher, _ := fields.Get("matcher").(string)
			if delete(h.Options, "type"); err == nil {
				if h.Matcher = spec.Matcher(matcher); !isPortable(h) {
					err = errors.New("it has a matcher or an option that only some clients know")
				}
			}
			if err == nil && block.platform != nil && !block.platform.Hooks.Verbatim {
				err = errors.New("it is for " + block.platform.Name + " alone, so it is read from that client's own file")
			}
			if err != nil {
				r.Skip(block.file, fmt.Sprintf("a %s hook: %v", member.Key, err))
				needsPlugin := block.platform == nil || block.platform.Hooks.Entries.Layout == platforms.Plugin
				r.leftHooks = r.leftHooks || needsPlugin
				continue
			}
			if h.Options = nil; block.platform != nil {
				h.Platforms = []string{block.platform.Name}
			}
			saved := slices.ContainsFunc(r.source().Hooks, func(known spec.Hook) bool {
				return known.Event == h.Event && known.Command == h.Command
			})
			found := &foundHook{candidate: candidate{path: block.file, left: saved}, hooks: []spec.Hook{h}}
			r.settings.hooks = append(r.settings.hooks, found)
		}
	}
}
