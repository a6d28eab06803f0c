package patch

import (
	"slices"
	"testing"
)

func TestPatchListsEveryFile(t *testing.T) {
	const patch = "*** Begin Patch\r\n*** Update File: old.go\r\n*** Move to: new.go\r\n@@ func a\r\n keep\r\n-x\r\n+y\r\n" +
		"@@\r\n+z\r\n*** End of File\r\n" +
		"  *** Delete File:gone\n*** Add File: empty\n*** Add File: a: b\n+*** Delete File: text\n*** Update File: same\n*** Move to: renamed\n*** End Patch\n"
	want := []Change{
		{Path: "old.go", Deleted: true},
		{Path: "new.go", Old: "keep\nx\n", Content: "keep\ny\n"},
		{Path: "new.go", Content: "z\n"},
		{Path: "gone", Deleted: true},
		{Path: "empty", Whole: true},
		{Path: "a: b", Whole: true, Content: "*** Delete File: text\n"},
		{Path: "same", Deleted: true},
		{Path: "renamed"},
	}
	if got := Parse(patch); !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("*** Begin Patch\n*** Add File: a\n+x")
	f.Add("*** Move to: b\n@@\n-")
	f.Fuzz(func(t *testing.T, before string) {
		changes := Parse(before + "\n*** Update File: protected\n")
		if len(changes) == 0 || changes[len(changes)-1].Path != "protected" {
			t.Errorf("earlier text hid a file: %+v", changes)
		}
	})
}
