package platforms

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The built-in data skips validation at run time, so it gets it here.
func TestBuiltinPlatformsPassTheirSchema(t *testing.T) {
	names := Open(nil).Names()
	if all := Open(nil).Enabled([]string{"all"}); len(all) != 14 {
		t.Fatalf("all = %v; a new platform must be opt-in", all)
	}
	for _, name := range names {
		data, err := builtin.ReadFile(name + "/" + dataFile)
		if err != nil {
			t.Fatal(err)
		}
		embedded, ejected := mustGet(t, nil, name), mustGet(t, map[string]string{name: string(data)}, name)
		if diff := difference(embedded, ejected); diff != "" {
			t.Errorf("%s: a project's copy reads differently:\n%s", name, diff)
		}
		if s := Open(nil).summarize(name); s.Title != embedded.Title || !reflect.DeepEqual(s.Session, embedded.Session) {
			t.Errorf("%s: the summary is %v; put title on the first line, and session in a table of its own", name, s)
		}
		if builtinIsOptIn(name) != embedded.OptIn {
			t.Errorf("%s: put opt_in on the second line", name)
		}
		if gap := embedded.HookGap(); gap != nil && !embedded.Hooks.Absent {
			t.Errorf("%s: %s", name, gap.Problem)
		}
	}
}

// catalogOf returns the catalog of a project that has these files. A name
// without a slash stands for that platform's platform.toml.
func catalogOf(files map[string]string) *Catalog {
	project := fstest.MapFS{}
	for name, content := range files {
		if !strings.Contains(name, "/") {
			name += "/" + dataFile
		}
		project[ProjectDir+"/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Open(project)
}

func mustGet(t *testing.T, files map[string]string, name string) *Platform {
	t.Helper()
	p, err := catalogOf(files).Get(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func samePattern() cmp.Option {
	return cmp.Comparer(func(a, b Pattern) bool { return a.source == b.source })
}

func difference(a, b *Platform) string {
	return cmp.Diff(a, b, samePattern(), cmpopts.IgnoreUnexported(Platform{}), cmp.AllowUnexported(Hooks{}))
}

func TestFaultsInAProjectsPlatformHavePositions(t *testing.T) {
	for source, want := range map[string]string{
		"title = 'x'\n[agent]\npaht = 'a/{name}.md'\n":                               `platform.toml:3:1: unknown key "paht"; did you mean "path"?`,
		"[agent]\npath = '../out/{name}.md'\n":                                       "platform.toml:2:1: agent.path: must be a path inside the project",
		"[agent]\npath = 'a/{name}.md'\nfields = [\n  { key = 'a', unit = 'h' },\n]": `platform.toml:4:16: agent.fields.0.unit: unknown value "h"`,
		"\nmodels = '('\n":                   "platform.toml:2:1: error parsing regexp",
		"title = \n":                         "platform.toml:1:9: invalid TOML",
		"a = " + strings.Repeat("[", 100000): "platform.toml:1:1: values nest deeper",
	} {
		_, err := Open(fstest.MapFS{ProjectDir + "/acme/platform.toml": {Data: []byte(source)}}).Get("acme")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: error = %v, want %s", source, err, want)
		}
	}
}
