package block

import (
	"bytes"
	"testing"
)

func FuzzABlockAndItsRemovalRestoreTheFile(f *testing.F) {
	for _, seed := range []string{"", "a", "a\n", "a\n\n", "a\r\nb", "a\r\nb\n", "\ufeff", "\ufeffa\r\n", "\n"} {
		f.Add([]byte(seed), "<!-- "+blockEnd+" -->\n")
	}
	f.Fuzz(func(t *testing.T, own []byte, text string) {
		if bytes.Contains(own, []byte("trellis-gen:")) {
			t.Skip("the file has a block already")
		}
		own = append([]byte{}, own...) // the file exists
		content := own
		for _, part := range []string{text + "\n", "again\n"} {
			at, err := Find("AGENTS.md", content)
			if err != nil {
				t.Fatal(err)
			}
			content = Put(content, at, Text("AGENTS.md", []string{part}))
		}
		if restored, err := Remove("AGENTS.md", content); err != nil || !bytes.Equal(restored, own) {
			t.Errorf("%q became %q (%v)", own, restored, err)
		}
	})
}
