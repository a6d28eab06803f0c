package diff

import (
	"reflect"
	"strings"
	"testing"
)

const sampleDiff = ":100644 100644 a1 b1 R090\x00old\x00new name\x00:000000 100644 00 c1 A\x00image\x00\x00" +
	"diff --git old new name\n--- old\n+++ new name\t\n" +
	"@@ -1 +1,2 @@\n--- removed\n+++ image\n+diff --git a b\r\n\\ No newline at end of file\n" +
	"@@ -8,0 +10 @@ a + b\n+last\n" +
	"diff --git image image\n--- /dev/null\n+++ image\n@@ -0,0 +1,2 @@\n+PNG\n+\x00\n"

func TestLinesThatLookLikeHeadersStayLines(t *testing.T) {
	files, err := parseDiff(strings.NewReader(sampleDiff))
	want := []File{
		{Path: "new name", From: "old", Added: []Line{{1, "++ image"}, {2, "diff --git a b"}, {10, "last"}}, oldBlob: "a1", newBlob: "b1", regular: true},
		{Path: "image", oldBlob: "00", newBlob: "c1", regular: true, wide: true},
	}
	if err != nil || !reflect.DeepEqual(files, want) {
		t.Errorf("got %+v, %v", files, err)
	}
}

func FuzzParseDiff(f *testing.F) {
	f.Add(sampleDiff)
	f.Fuzz(func(t *testing.T, output string) {
		files, _ := parseDiff(strings.NewReader(output))
		for _, file := range files {
			for _, line := range file.Added {
				if !strings.Contains(output, line.Text) || strings.Contains(line.Text, "\n") {
					t.Errorf("%q is no line of the diff", line.Text)
				}
			}
		}
	})
}
