package lock

import (
	"bytes"
	"io"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
)

type pieces [][]byte

func (p pieces) WriteTo(w io.Writer) (int64, error) {
	for _, piece := range p {
		if _, err := w.Write(piece); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func TestAHashDoesNotDependOnWhereTheContentIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.SliceOf(rapid.SliceOfN(rapid.SampledFrom([]byte("\r\na")), 0, 4)).Draw(t, "pieces")
		if got, _ := HashOf(pieces(content)); got != Hash(bytes.Join(content, nil)) {
			t.Fatalf("%q has another hash in pieces", content)
		}
	})
}
