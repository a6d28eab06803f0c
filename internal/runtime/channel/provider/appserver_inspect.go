package provider

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The setting that picks a thread's permission profile, and the profile that we add.
const (
	profileKey    = "default_permissions"
	sealedProfile = "channel-read-only"
)

// sealsSince is the first 0.x release that is known to keep allowed commands
// inside the sandbox of sealedProfile.
const sealsSince = 177

type serverInfo struct{ UserAgent string } // "NAME/VERSION ..."

func (i serverInfo) canSeal() bool {
	var major, minor int
	_, version, _ := strings.Cut(i.UserAgent, "/")
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && (major > 0 || minor >= sealsSince)
}

type serverConfig struct {
	Config struct {
		MCPServers map[string]struct{} `json:"mcp_servers"`
		Sandbox    struct {
			WritableRoots []string `json:"writable_roots"`
		} `json:"sandbox_workspace_write"`
	}
	Layers []struct {
		Name           struct{ File, DotCodexFolder string }
		DisabledReason string
	}
}

// inspect asks the server what it has loaded, fails if that could let the worker
// past its limits, and returns the settings that the thread must override.
func (s *appServer) inspect(ctx context.Context, server serverInfo) (overrides object, err error) {
	loaded, err := call[serverConfig](ctx, &s.rpc, "config/read", object{"cwd": s.Dir, "includeLayers": true})
	if err != nil {
		return nil, err
	}
	overrides = object{}
	if s.Sandbox == WorkspaceWrite && len(s.Writable) > 0 {
		overrides["sandbox_workspace_write.writable_roots"] = append(loaded.Config.Sandbox.WritableRoots, s.Writable...)
	}
	if s.Sandbox != ReadOnly && s.Has(MCP) && !s.asksFirst() {
		return overrides, nil
	}
	servers := object{}
	for name := range loaded.Config.MCPServers {
		if s.Sandbox == ReadOnly || !s.hasServer(name) {
			servers[name] = object{"enabled": false}
		}
	}
	overrides["mcp_servers"] = servers
	switch file := loaded.allowRule(); {
	case file == "":
	case s.asksFirst():
		return nil, fmt.Errorf("the agent has no shell, but would run the commands that %s allows; "+
			"remove its allow rules, or choose another provider or --sandbox %s", file, ReadOnly)
	case s.Sandbox == ReadOnly:
		if !server.canSeal() {
			return nil, fmt.Errorf("read-only cannot hold: %s has an allow rule, and before release 0.%d "+
				"an allowed command may leave the sandbox; update the client, or remove the rule", file, sealsSince)
		}
		// The client runs an allowed command outside the sandbox, unless the profile denies
		// reading some file. So ours denies one that the worker does not need.
		overrides[profileKey] = sealedProfile
		profile := object{"extends": ":read-only", "filesystem": object{s.PromptFile: "deny"}}
		overrides["permissions"] = object{sealedProfile: profile}
	}
	return overrides, nil
}

// hasServer reports whether the agent has every tool of an MCP server.
func (l Limits) hasServer(name string) bool {
	for _, denied := range l.Tools.Deny {
		if server, _, _ := denied.MCP(); server == name {
			return false
		}
	}
	return l.Tools.Allows("mcp__" + name)
}

// allowRule returns a loaded rules file that allows some command.
func (c serverConfig) allowRule() string {
	for _, layer := range c.Layers {
		folder := layer.Name.DotCodexFolder
		if layer.Name.File != "" {
			folder = filepath.Dir(layer.Name.File)
		}
		if folder == "" || layer.DisabledReason != "" {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(folder, "rules")) // most layers have none
		for _, entry := range entries {
			file := filepath.Join(folder, "rules", entry.Name())
			if source, err := os.ReadFile(file); err == nil && filepath.Ext(file) == ".rules" && allowsCommand(string(source)) {
				return file
			}
		}
	}
	return ""
}

// allowsCommand reports whether a rules file may allow some command. A rule allows
// unless its decision is "forbidden" or "prompt".
func allowsCommand(rules string) bool {
	const stringOrComment = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*`
	tokens := regexp.MustCompile(`decision\s*=\s*["'](?:forbidden|prompt)["']|prefix_rule\s*\(|` + stringOrComment)
	allows := false
	for _, token := range tokens.FindAllString(rules, -1) {
		switch {
		case strings.HasPrefix(token, "decision"):
			allows = false
		case !strings.HasPrefix(token, "prefix_rule"):
		case allows:
			return true
		default:
			allows = true
		}
	}
	return allows
}
