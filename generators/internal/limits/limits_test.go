package limits

import (
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Where the last match wins and an agent's rules come last, its grants would
// cancel the project's denies unless those follow them.
func TestAnMCPGrantDoesNotCancelTheProjectsRules(t *testing.T) {
	project, problems := spec.Load(fstest.MapFS{
		".trellis/permissions.yaml": {Data: []byte("deny: [mcp__wiki__drop, mcp__db, mcp__other]\nask: [mcp__wiki__edit]")},
		".trellis/agents/a.md":      {Data: []byte("---\ndescription: a\ntools: mcp__wiki, mcp__db__query\n---\nA")},
	})
	p, err := platforms.Open(nil).Get("opencode")
	if err != nil || problems.HasErrors() {
		t.Fatal(err, problems)
	}
	rules := For(project, project.Agents[0], p, &p.Agent).Value("toolPermissions").(spec.Fields)
	want := spec.Fields{
		{Key: "*_*", Value: "deny"}, {Key: "wiki_*", Value: "allow"},
		{Key: "wiki_edit", Value: "ask"}, {Key: "db_query", Value: "deny"}, {Key: "wiki_drop", Value: "deny"},
	}
	if diff := cmp.Diff(want, rules[rules.Index("*_*"):]); diff != "" {
		t.Error(diff)
	}
}
