package lock

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"pgregory.net/rapid"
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

func TestTheTextDependsOnNoOrderAndNoEarlierText(t *testing.T) {
	record := rapid.Custom(func(t *rapid.T) Record {
		letter := rapid.SampledFrom([]string{"a", "b", "c"})
		return Record{Path: letter.Draw(t, "path"), Kind: Whole, Hash: letter.Draw(t, "hash")}
	})
	rapid.Check(t, func(t *rapid.T) {
		imported := rapid.SliceOf(record).Draw(t, "imported")
		records := append(rapid.SliceOf(record).Draw(t, "others"), imported...)
		lockOf := func(records []Record) *Lock {
			return &Lock{Revision: 1, Records: slices.Clone(records), Imported: text.SetOf(imported)}
		}
		want := lockOf(records).Bytes()
		read := Parse(want)
		if !read.IsSorted() || !maps.Equal(read.Imported, text.SetOf(imported)) || !maps.Equal(text.SetOf(read.Records), text.SetOf(records)) {
			t.Fatalf("%s reads as %+v", want, read)
		}
		cut := rapid.IntRange(0, len(want)).Draw(t, "cut")
		for _, earlier := range [][]byte{want, want[:cut], slices.Concat(want, want[cut:])} {
			if got := lockOf(rapid.Permutation(records).Draw(t, "order")).BytesOr(earlier); !bytes.Equal(got, want) {
				t.Fatalf("after %q got %q, want %q", earlier, got, want)
			}
		}
	})
}
