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

// rulesyncFile reads STEM.jsonc, or else STEM.json. Without either it is empty.
func (m *migrator) rulesyncFile(stem string) (values spec.Fields, file string, err error) {
	if file = stem + ".jsonc"; !m.exists(file) {
		if file = stem + ".json"; !m.exists(file) {
			return nil, file, nil
		}
	}
	m.seen[file] = true
	data, err := fsx.ReadFile(m.tree, file, merge.MaxBytes)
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

// rulesyncBlocks returns what a file has under a key, the shared block first.
func (m *migrator) rulesyncBlocks(stem, key string) ([]rulesyncBlock, error) {
	values, file, err := m.rulesyncFile(rulesyncDir + "/" + stem)
	shared, _ := values.Get(key).(spec.Fields)
	blocks := []rulesyncBlock{{file, nil, shared}}
	for _, member := range values {
		section, isSection := member.Value.(spec.Fields)
		own, _ := section.Get(key).(spec.Fields)
		p := m.rulesyncPlatform(member.Key)
		if p != nil && own != nil {
			blocks = append(blocks, rulesyncBlock{file, p, own})
		}
		if isSection && member.Key != key && (p == nil || own == nil || len(section) > 1) {
			m.skip(file, "the settings for "+member.Key+" alone: they stay in that client's own file")
		}
	}
	return blocks, err
}

func (m *migrator) readRulesyncSettings() error {
	servers, badServers := m.rulesyncBlocks("mcp", "mcpServers")
	rules, badRules := m.rulesyncBlocks("permissions", "permission")
	hooks, badHooks := m.rulesyncBlocks("hooks", "hooks")
	if err := cmp.Or(badServers, badRules, badHooks); err != nil {
		return err
	}
	for _, block := range servers {
		for _, member := range block.members {
			if err := m.readRulesyncServer(block, member); err != nil {
				m.skip(block.file, "the MCP server "+member.Key+": "+reason(err))
			}
		}
	}
	for _, block := range rules {
		m.readRulesyncRules(block)
	}
	for _, block := range hooks {
		m.readRulesyncHooks(block)
	}
	m.readRulesyncIgnore()
	return nil
}

// rulesyncFormat is the platform in whose format rulesync keeps what all clients
// share. That is a fact about rulesync, so no project's platform can change it.
var rulesyncFormat = sync.OnceValue(func() *platforms.Platform {
	builtin, _ := platforms.Open(nil).Select([]string{spec.AllPlatforms})
	return builtin[slices.IndexFunc(builtin, func(p *platforms.Platform) bool { return p.Import.RulesyncShared })]
})

func (m *migrator) readRulesyncServer(block rulesyncBlock, member spec.Field) error {
	named := func(server *spec.Server) bool { return server.Name == member.Key }
	if member.Key == "$schema" || slices.ContainsFunc(m.source().Settings.Servers, named) {
		return nil
	}
	m.rulesync.servers[member.Key] = true
	fields, _ := member.Value.(spec.Fields)
	i := slices.IndexFunc(m.settings.servers, named)
	if block.platform != nil && i >= 0 {
		// That client's own file has its version, which is then kept as overrides.
		delete(m.rulesync.servers, member.Key)
		if shared := m.settings.servers[i]; fields == nil {
			excluded := func(name string) bool { return name == block.platform.Name || !shared.Targets(name) }
			shared.Platforms = slices.DeleteFunc(platformNames(m.all), excluded)
			return nil
		}
	}
	server, err := m.rulesyncServer(member.Key, fields)
	switch {
	case err != nil:
		delete(m.rulesync.servers, member.Key)
		return err
	case i >= 0 && !settings.Reconcile(m.settings.servers[i], server, block.platform):
		return errors.New("its version for " + block.platform.Name + " differs too much")
	case i >= 0:
		return nil
	case fields.Get("enabled") == false || fields.Get("disabled") == true:
		server.Platforms = []string{}
	case block.platform != nil:
		server.Platforms = []string{block.platform.Name}
	default:
		server.Platforms = m.rulesyncTargets(block.file, fields.Get("targets"))
	}
	m.settings.servers = append(m.settings.servers, server)
	return nil
}

// rulesyncServer reads a server, which has the form of Claude's but for a few keys.
func (m *migrator) rulesyncServer(name string, fields spec.Fields) (*spec.Server, error) {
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

func (m *migrator) readRulesyncHooks(block rulesyncBlock) {
	canonical := rulesyncFormat()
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
			hooks, _, err := readHandler(canonical, event, fields)
			if err == nil && block.platform != nil && !block.platform.Hooks.Verbatim {
				err = errors.New("it is for " + block.platform.Name + " alone, so it is read from that client's own file")
			}
			if err != nil {
				m.skip(block.file, fmt.Sprintf("a %s hook: %v", member.Key, err))
				needsPlugin := block.platform == nil || block.platform.Hooks.Entries.Layout == platforms.Plugin
				m.rulesync.leftHooks = m.rulesync.leftHooks || needsPlugin
				continue
			}
			for _, h := range hooks {
				if block.platform != nil {
					h.Platforms = []string{block.platform.Name}
				}
				m.addHook(h, "")
			}
		}
	}
}
