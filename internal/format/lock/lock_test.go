package lock

import (
	"slices"
	"testing"
)

// This is the stored format: a later release must read these lines so.
func TestAMergedLockKeepsEveryHash(t *testing.T) {
	got := Parse([]byte("# heading\r\nrevision 2\r\n<<<<<<< ours\nrevision 1\na.md\tfile\t01\n=======\na.md\tfile\t02\r\n>>>>>>> theirs\n" +
		"\"b\\tc\"\tblock\t\tcreated\nd.json\tjson\t03\t/mcpServers/my docs\nnonsense\n"))
	want := []Record{{"a.md", Whole, "01", ""}, {"a.md", Whole, "02", ""}, {"b\tc", Block, "", "created"}, {"d.json", "json", "03", "/mcpServers/my docs"}}
	if got.Revision != 2 || !slices.Equal(got.Records, want) {
		t.Errorf("got %+v", got)
	}
	if hash := Hash([]byte("a\r\n")); hash != "87428fc522803d31065e7bce" {
		t.Errorf("hash = %s", hash)
	}
}

func FuzzAnyPathSurvives(f *testing.F) {
	for _, seed := range []string{"a.md", "\"a", "a\tb\n", "revision 9", "#", "\xff\r"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		Parse([]byte(path))
		written := Lock{Revision: 1, Records: []Record{{Path: path + "x", Kind: Whole, Hash: "01"}}}
		if read := Parse(written.Bytes()); read.Revision != 1 || !slices.Equal(read.Records, written.Records) {
			t.Errorf("read %+v", read)
		}
	})
}
