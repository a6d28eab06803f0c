package migrate

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// changeServer brings a client's version of a server into the one that the
// source has: as an edit if we wrote the entry, else as overrides.
func (m *migrator) changeServer(p *platforms.Platform, saved *spec.Server, found settings.FoundServer) {
	server := m.settings.changed[saved.Name]
	if server == nil {
		server = new(*saved)
	}
	before, _ := yaml.Marshal(server) // it came from YAML
	if written := m.writtenServer(p, found); written != nil {
		applyServerEdit(server, written, found.Server, p)
	} else if !saved.Targets(p.Name) || !settings.Reconcile(server, found.Server, p) {
		m.skip(found.File, fmt.Sprintf("the MCP server %s: the source has a different one of that name", found.Name))
		return
	}
	if after, _ := yaml.Marshal(server); !bytes.Equal(before, after) {
		m.settings.changed[saved.Name] = server
	}
	m.claim(p, found.Origin)
}

// writtenServer returns a server as the client last got it from us, or nil if
// the source has changed since or we never wrote it.
func (m *migrator) writtenServer(p *platforms.Platform, found settings.FoundServer) *spec.Server {
	result := m.lastWritten(found.File)
	if result == nil || found.Claims == nil {
		return nil
	}
	written, _ := settings.Read(fstest.MapFS{found.File: {Data: result.Content}}, p)
	for _, server := range written.Servers {
		wrote := func(claim merge.Claim) bool {
			return claim.Key == found.Claims[0].Key && m.wroteEntry(found.File, claim)
		}
		if server.Name == found.Name && slices.ContainsFunc(result.Claims, wrote) {
			return server.Server
		}
	}
	return nil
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
