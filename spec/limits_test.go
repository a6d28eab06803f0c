package spec

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

func loadFiles(files map[string]string) (*Project, string) {
	source := fstest.MapFS{}
	for name, content := range files {
		source[trellisdir.Name+"/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	project, problems := Load(source)
	return project, problems.Error()
}

func TestInputPastALimitIsRefused(t *testing.T) {
	bomb := "vars:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for _, test := range []struct{ file, content, want string }{
		{"config.yaml", bomb, "with aliases expanded, pass the limit"},
		{"config.yaml", "vars: &a {b: *a}", "nest deeper than the limit"},
		{"config.yaml", "vars: {a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}", "nest deeper than the limit"},
		{"config.yaml", strings.Repeat("#\n", 1<<20), "larger than the limit of 1 MiB"},
		{"rules/a.md", strings.Repeat("x", trellisdir.MaxTextBytes+1), "larger than the limit of 8 MiB"},
		{"rules/a.md", "---\n" + strings.Repeat("#\n", 1<<20) + "---\n", "larger than the limit of 1 MiB"},
		{"rules/a.md", "---\npaths: '" + strings.Repeat("{a,b}", 40) + "'\n---\n", "more than the limit of 1000 patterns"},
		{"agents/a.md", "---\n" + strings.Repeat("key: x\n", frontmatter.MaxEntries+1) + "---\n", "more entries here than the limit"},
		{"agents/a.md", "---\ntools: " + strings.Repeat("x,", frontmatter.MaxEntries+1) + "\n---\n", "a.md:2:8: there are more entries"},
		{"rules/" + strings.Repeat("d/", 40) + "a.md", "x", "folders nest deeper"},
		{"rules/a.md", "caf\xe9", "a.md:1:4: this is not UTF-8 text"},
		{"rules/a.md.tmpl", "{{range 1000000000000}}{{end}}", "limit of 200000 steps"},
		{"rules/a.md.tmpl", `{{define "t"}}{{template "t"}}{{template "t"}}{{end}}{{template "t"}}`, "template"},
		{"rules/a.md.tmpl", `{{range 100000}}{{repeat 100 "x"}}{{end}}`, "output passes the limit of 8 MiB"},
		{"rules/a.md.tmpl", `{{repeat 100000000000 "x"}}`, "values pass the limit"},
		{"rules/a.md.tmpl", `{{seq 100000000000}}`, "values pass the limit"},
		{"rules/a.md.tmpl", `{{$s := "x"}}{{range 60}}{{$s = print $s $s}}{{end}}`, "values pass the limit"},
		{"rules/a.md.tmpl", `{{$d := dict}}{{set $d "a" $d}}`, "values pass the limit"},
		{"rules/a.md.tmpl", `{{include "rules/a.md.tmpl"}}`, "includes nest deeper"},
	} {
		if _, problems := loadFiles(map[string]string{test.file: test.content}); !strings.Contains(problems, test.want) {
			t.Errorf("%s with %.50q: got %.200q, want %q", test.file, test.content, problems, test.want)
		}
	}
}

func TestTemplatesCannotReachTheMachine(t *testing.T) {
	for _, function := range []string{"env", "expandenv", "now", "date", "ago", "randInt", "randAlpha", "shuffle", "uuidv4", "getHostByName", "bcrypt", "osBase"} {
		if _, problems := loadFiles(map[string]string{"rules/a.md.tmpl": "{{" + function + "}}"}); !strings.Contains(problems, "not defined") {
			t.Errorf("%s: %q", function, problems)
		}
	}
}

func TestTemplates(t *testing.T) {
	project, problems := loadFiles(map[string]string{
		"config.yaml":      "vars: {version: 1.10, tries: 3, by: {b: 2, a: 1}}",
		"rules/a.md.tmpl":  `{{.Vars.version}} {{add1 .Vars.tries}} {{keys .Vars.by}} {{$_ := set .Vars "tries" 9}}{{include "part.md"}}`,
		"rules/b.md.tmpl":  `{{.Vars.tries}} for {{.Platform}}`,
		"rules/literal.md": `{{.Vars.tries}}`,
		"part.md":          "{{ text }}",
	})
	for i, want := range []string{"1.10 4 [a b] {{ text }}\n", "3 for pi\n", "{{.Vars.tries}}\n"} {
		if got, _ := project.Rules[i].Body.For("pi"); got != want {
			t.Errorf("%s = %q, want %q (%s)", project.Rules[i].Name, got, want, problems)
		}
	}
	if _, problems := loadFiles(map[string]string{"rules/a.md.tmpl": "\n  {{.Vars.missing}}"}); !strings.Contains(problems, "a.md.tmpl:2:") {
		t.Errorf("a missing variable gave %q", problems)
	}
}

// Whatever stands around it, a line that limits an agent's tools is obeyed or refused.
func FuzzHeader(f *testing.F) {
	for _, seed := range []string{"description: a: b", "description: |\ntext", "description: x <example>\nuser: y", "description: \"open", "description: [a", "description: >\n  a\nb: &x\n"} {
		f.Add(seed, "\nmodel: inherit")
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before, "---") {
			t.Skip("that ends the header")
		}
		project, problems := Load(fstest.MapFS{trellisdir.Name + "/agents/a.md": {Data: []byte("---\n" + before + "\ntools: Read\n" + after + "\n---\n")}})
		if !problems.HasErrors() && !project.Agents[0].Tools.Listed {
			t.Errorf("the agent has every tool: %+v", project.Agents[0].Item)
		}
	})
}

func TestPastedAndOldFilesKeepTheirLimits(t *testing.T) {
	for _, content := range []string{
		"---\rdescription: Reads.\rtools: Read, Grep\r---\rRead.\r",
		"\u200b---\u00a0\ndescription:\u00a0Reads.\ntools:\u00a0Read,\u00a0Grep\n---\nRead.\n",
		"---\ndescription: Reads.\ntools\u00a0: Read Grep\n---\nRead.\n",
		"---\ndescription：Reads.\ntools：Read，Grep\n---\nRead.\n",
		"<!-- -->\n---\n{description: Reads., tools: [Read, Grep]}\n---\nRead.\n",
	} {
		project, problems := loadFiles(map[string]string{"agents/a.md": content})
		if problems != "" || project.Agents[0].Description != "Reads." || fmt.Sprint(project.Agents[0].Tools.Allow) != "[Read Grep]" {
			t.Errorf("%q: %s %+v", content, problems, project.Agents)
		}
	}
}
