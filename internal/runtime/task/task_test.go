package task

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"pgregory.net/rapid"
)

func storeWith(t testing.TB, files map[string]string) *Store {
	s := Open(t.TempDir())
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(s.Abs(name)), 0o777))
		check(t, os.WriteFile(s.Abs(name), []byte(content), 0o666))
	}
	return s
}

func check(t interface {
	Helper()
	Fatal(...any)
}, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	s := storeWith(t, map[string]string{
		Dir + "/a/task.json":       "\ufeff{\r\n\"Status\": \" Planning \"\r\n}\r\n",
		Dir + "/a/implement.jsonl": "\ufeff{\"file\": \"one.md\"}",
		Dir + "/gbk/task.json":     "{\n\"title\": \"\xd6\xd0\"}",
		"one.md":                   "", "two.md": "",
	})
	started, err := s.Start("a", "key", false)
	check(t, err)
	if source, _ := s.readText(started.File()); source != "{\n  \"Status\": \"in_progress\"\n}" {
		t.Errorf("task.json became %q", source)
	}
	_, _, err = s.AddContext("a", "implement", "two.md", "")
	check(t, err)
	if files, omitted := s.ContextFiles(started, "implement"); len(files) != 2 || omitted != nil {
		t.Errorf("the manifest gives %v, less %v", files, omitted)
	}
	if problem := s.List()[1].Problem(); !strings.Contains(problem, "gbk/task.json:2: this is not UTF-8") {
		t.Errorf("the GBK task says %q", problem)
	}
}

func TestRewriteKeepsTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file modes")
	}
	s := storeWith(t, map[string]string{Dir + "/a/task.json": "{}"})
	file := s.Abs(Dir + "/a/task.json")
	check(t, os.Chmod(file, 0o664))
	_, err := s.Set("a", "scope", "x")
	check(t, err)
	if info, _ := os.Stat(file); info.Mode() != 0o664 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestContextFilesNameWhatIsLeftOut(t *testing.T) {
	files := map[string]string{
		Dir + "/a/task.json":   "{}",
		Dir + "/a/check.jsonl": `{"file": "docs/00.md"}` + "\n" + `{"file": "./docs/00.md"}` + "\n7\n" + `{"file": "gone.md"}` + "\n" + `{"file": "docs"}`,
		"docs/picture.png":     "",
	}
	for i := range 25 {
		files[fmt.Sprintf("docs/%02d.md", i)] = ""
	}
	s := storeWith(t, files)
	found, omitted := s.ContextFiles(s.Read(Dir+"/a"), "check")
	if len(found) != maxFolderFiles || found[1].Path != "docs/01.md" {
		t.Errorf("found %v", found)
	}
	for _, want := range []string{"check.jsonl:3 a row must", "gone.md not found", "5 more follow, from 20.md"} {
		if !strings.Contains(fmt.Sprint(omitted), want) {
			t.Errorf("the omissions %v lack %q", omitted, want)
		}
	}
}

func TestTreeListsEveryTaskOnce(t *testing.T) {
	s := Open(t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "gone", ""})
		var tasks []*Task
		for _, own := range []string{"a", "b", "c", "d", "e"} {
			tasks = append(tasks, &Task{Name: own, Parent: name.Draw(t, "parent"), Children: rapid.SliceOf(name).Draw(t, "children")})
		}
		rows, seen := s.Tree(tasks, func(Row) bool { return true }), map[string]bool{}
		for _, row := range rows {
			seen[row.Name] = true
		}
		if len(rows) != len(tasks) || len(seen) != len(tasks) {
			t.Fatalf("%d rows show %d of %d tasks", len(rows), len(seen), len(tasks))
		}
	})
}

func FuzzRewriteKeepsOtherKeys(f *testing.F) {
	f.Add(`{"a": [1.10, {"b": null}], "scope": 1, "scope": 2}`, "<é>\n")
	f.Add(`{"children": "a, b", "status": 3, "meta": []}`, "")
	f.Add(`{"a":`, `"`)
	f.Fuzz(func(t *testing.T, source, value string) {
		var want, got map[string]any
		if new(Task).parse(source) != nil || json.Unmarshal([]byte(source), &want) != nil {
			return
		}
		r, err := parseRecord([]byte(source))
		check(t, err)
		want["scope"] = strings.ToValidUTF8(value, "")
		r.set("scope", want["scope"])
		data, err := r.format()
		check(t, err)
		if check(t, json.Unmarshal(data, &got)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s", source, data)
		}
	})
}

func FuzzManifestRowsStandAlone(f *testing.F) {
	f.Add("\"str\"\n{\"path\": 1}\n{", "why,\n\t\"so\"")
	f.Fuzz(func(t *testing.T, before, reason string) {
		want := Entry{Line: strings.Count(before, "\n") + 2, Path: "a/", Folder: true, Reason: strings.ToValidUTF8(reason, "")}
		line, err := JSONLine(want)
		check(t, err)
		if entries := ParseManifest(before + "\n" + line); entries[len(entries)-1] != want {
			t.Errorf("%q was read as %v", line, entries)
		}
	})
}

func BenchmarkList(b *testing.B) {
	r, _ := Draft{Title: "Title", Assignee: "ada"}.record("slug", "")
	data, _ := r.format()
	files := map[string]string{}
	for i := range 2000 {
		files[fmt.Sprintf("%s/01-02-task-%d/task.json", Dir, i)] = string(data)
	}
	s := storeWith(b, files)
	for b.Loop() {
		s.Tree(s.List(), func(Row) bool { return true })
	}
}
