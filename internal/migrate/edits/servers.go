package edits

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// carryServers takes the edits of the MCP servers that we wrote into a file.
func (e *settingsEdit) carryServers(p *platforms.Platform, before, after settings.Found) error {
	for _, old := range before.Servers {
		i := slices.IndexFunc(e.Project.Source.Settings.Servers, func(s *spec.Server) bool { return s.Name == old.Name })
		if i < 0 || !e.isMissing(old.Origin) {
			continue
		}
		delete(e.missing, old.Claims[0].Key) // another client may read the same file
		saved := e.Project.Source.Settings.Servers[i]
		edited := slices.IndexFunc(after.Servers, func(s settings.FoundServer) bool { return s.Name == old.Name })
		var err error
		switch {
		case edited >= 0:
			server := e.editedServer(saved)
			applyServerEdit(server, old.Server, after.Servers[edited].Server, p)
			e.Claim(e.file, after.Servers[edited].Claims...)
			err = e.saveServer(saved, server)
		case e.values.Get(append(slices.Clone(p.MCP.At), old.Name)...) != nil:
			why := "it is no longer valid"
			isAboutIt := func(left settings.Left) bool { return strings.HasSuffix(left.What, " "+old.Name) }
			if n := slices.IndexFunc(after.Left, isAboutIt); n >= 0 {
				why = after.Left[n].Why
			}
			err = fmt.Errorf("the MCP server %s: %s", old.Name, why)
		case e.named:
			e.Note("the MCP server %s is gone from %s, and so from every client", old.Name, e.file)
			err = e.saveServer(saved, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editedServer returns a copy of a server that keeps the edits made through other clients' files.
func (c *carrier) editedServer(saved *spec.Server) *spec.Server {
	if c.servers[saved.Name] == nil {
		c.servers[saved.Name] = new(*saved)
	}
	return c.servers[saved.Name]
}

// saveServer rewrites the keys of a server that have changed, or removes it if edited is nil.
func (c *carrier) saveServer(saved, edited *spec.Server) error {
	c.count()
	return c.editYAML(saved.At.File, func(root *yaml.Node) error {
		all := yamledit.Mapping(root, "servers")
		for i := 0; i < len(all.Content); i += 2 {
			if all.Content[i].Value != saved.Name {
				continue
			}
			if edited == nil {
				all.Content = slices.Delete(all.Content, i, i+2)
				return nil
			}
			var wanted yaml.Node
			err := wanted.Encode(edited)
			yamledit.Update(all.Content[i+1], &wanted)
			return err
		}
		return fmt.Errorf("the MCP server %s: make the edit in %s", saved.Name, saved.At.File)
	})
}

// applyServerEdit applies the difference between two readings of one client's entry.
func applyServerEdit(server, before, after *spec.Server, p *platforms.Platform) {
	if before.Transport() != after.Transport() {
		server.Type = after.Type
	}
	if before.Command != after.Command {
		server.Command = after.Command
	}
	if before.URL != after.URL {
		server.URL = after.URL
	}
	if !slices.Equal(before.Args, after.Args) {
		server.Args = after.Args
	}
	server.Env = applyMapEdit(server.Env, before.Env, after.Env)
	server.Headers = applyMapEdit(server.Headers, before.Headers, after.Headers)
	server.Overrides = maps.Clone(server.Overrides)
	own := applyMapEdit(server.Overrides[p.Name], before.Overrides[p.Name], after.Overrides[p.Name])
	if delete(server.Overrides, p.Name); len(own) > 0 {
		server.Overrides = applyMapEdit(server.Overrides, nil, map[string]map[string]any{p.Name: own})
	}
	// What is left differs because of an override, which then takes the edit.
	settings.Reconcile(server, after, p)
}

// applyMapEdit returns source with the changes that turned before into after.
func applyMapEdit[V any](source, before, after map[string]V) map[string]V {
	edited := map[string]V{}
	maps.Copy(edited, source)
	for key := range before {
		if _, kept := after[key]; !kept {
			delete(edited, key)
		}
	}
	for key, value := range after {
		if old, had := before[key]; !had || !reflect.DeepEqual(old, value) {
			edited[key] = value
		}
	}
	return edited
}
