package packpin

import (
	"bytes"
	"crypto/sha256"
	"testing"
	"testing/fstest"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"pgregory.net/rapid"
)

// Pins hold this hash, so it must not depend on where the pieces of a file end.
func TestAFileHashesAsItDoesWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const piece = 64 << 10
		data := bytes.Repeat([]byte("a"), piece-rapid.IntRange(0, 4).Draw(t, "short of a piece"))
		data = append(data, rapid.SliceOfN(rapid.SampledFrom([]byte("\r\n\r\nb\x00")), 0, 8).Draw(t, "end")...)
		whole := data
		if bytes.IndexByte(data, 0) < 0 {
			whole = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
		got, err := hashFile(fstest.MapFS{"f": {Data: data}}, "f")
		if want := sha256.Sum256(whole); err != nil || !bytes.Equal(got, want[:]) {
			t.Fatalf("got %x, %v; want %x", got, err, want)
		}
	})
}
