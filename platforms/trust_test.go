package platforms

import (
	"io/fs"
	"path"
	"reflect"
	"testing"
	"testing/fstest"
)

func TestBuiltinTrustFilesPassTheirSchema(t *testing.T) {
	files, _ := fs.Glob(builtin, "*/"+trustFile)
	if len(files) == 0 {
		t.Fatal("no trust file is built in")
	}
	for _, file := range files {
		data, _ := builtin.ReadFile(file)
		ejected := &Platform{Name: path.Dir(file), project: fstest.MapFS{ProjectDir + "/" + file: {Data: data}}}
		checked, err := ejected.Trust()
		if err != nil {
			t.Error(err)
		}
		p, _ := Open(nil).Get(path.Dir(file))
		if unchecked, err := p.Trust(); err != nil || !reflect.DeepEqual(unchecked, checked) {
			t.Errorf("%s: a project's copy reads differently: %v", file, err)
		}
	}
}
