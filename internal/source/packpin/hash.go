package packpin

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"io/fs"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// hashFile hashes a file without holding it. In a text, which has no zero byte, CRLF counts as LF.
// Only the end shows that a file is text, so one that has a CR is read twice.
func hashFile(files fs.FS, name string) ([]byte, error) {
	content, _, err := fsx.Store(files, name, trellisdir.MaxAssetBytes)
	if err != nil {
		return nil, err
	}
	plain := &plainHash{Hash: sha256.New()}
	if _, err := content.WriteTo(plain); err != nil || plain.hasZero || !plain.hasCR {
		return plain.Sum(nil), err
	}
	text := &textHash{sum: sha256.New()}
	if _, err = content.WriteTo(text); text.heldCR {
		text.sum.Write([]byte("\r"))
	}
	return text.sum.Sum(nil), err
}

// A plainHash hashes bytes as they are, and notes what they hold.
type plainHash struct {
	hash.Hash
	hasZero, hasCR bool
}

func (h *plainHash) Write(data []byte) (int, error) {
	h.hasZero = h.hasZero || bytes.IndexByte(data, 0) >= 0
	h.hasCR = h.hasCR || bytes.IndexByte(data, '\r') >= 0
	return h.Hash.Write(data)
}

// A textHash hashes CRLF as LF. A CR that ends one write waits for the next.
type textHash struct {
	sum    hash.Hash
	heldCR bool
}

func (h *textHash) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if h.heldCR && line[0] != '\n' {
			h.sum.Write([]byte("\r"))
		}
		body, isWhole := bytes.CutSuffix(line, []byte("\n"))
		body, hadCR := bytes.CutSuffix(body, []byte("\r"))
		h.sum.Write(body)
		if h.heldCR = hadCR && !isWhole; isWhole {
			h.sum.Write([]byte("\n"))
		}
	}
	return len(data), nil
}
