package platforms

import (
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/spec"
)

func TestBuiltinUserFilesPassTheirSchema(t *testing.T) {
	files, _ := fs.Glob(builtin, "*/"+userFile)
	if len(files) == 0 {
		t.Fatal("no user file is built in")
	}
	for _, file := range files {
		data, _ := builtin.ReadFile(file)
		checked, err := Open(fstest.MapFS{ProjectDir + "/" + file: {Data: data}}).AtHome(path.Dir(file))
		if err != nil {
			t.Error(err)
			continue
		}
		unchecked, err := Open(nil).AtHome(path.Dir(file))
		if err != nil || !slices.Equal(writtenPlaces(unchecked), writtenPlaces(checked)) ||
			!reflect.DeepEqual(unchecked.Home.Unread, checked.Home.Unread) {
			t.Errorf("%s: a user's copy reads differently: %v", file, err)
		}
	}
}

func TestEveryPlaceAtHomeIsInAListedFolder(t *testing.T) {
	catalog, folders := Open(nil), []string{".agents"}
	var all []*Platform
	for _, name := range catalog.Names() {
		p, err := catalog.AtHome(name)
		if err != nil {
			t.Fatal(err)
		}
		for folder := range p.Home.Folders {
			folders = append(folders, folder)
		}
		all = append(all, p)
	}
	for _, p := range all {
		for _, place := range writtenPlaces(p) {
			if !slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(place+"/", folder+"/") }) {
				t.Errorf("%s: no [home] table lists the folder of %s", p.Name, place)
			}
		}
	}
}

func writtenPlaces(p *Platform) []string {
	places := slices.Concat(p.InstructionFiles(), p.SkillFolders(), p.MCP.Files, p.Permissions.Files, p.Hooks.Entries.Files())
	for _, kind := range []spec.Kind{spec.KindAgent, spec.KindCommand, spec.KindRule} {
		places = append(places, p.TargetOf(kind).Path)
	}
	return slices.DeleteFunc(append(places, p.Inline.Path), func(place string) bool { return place == "" })
}
