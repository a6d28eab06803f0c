package lock

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
)

// HashBytes is how much of a SHA-256 the lock keeps.
const HashBytes = 12

// Hash identifies content, line ends aside, since git may convert them.
func Hash(content []byte) string {
	sum := sha256.Sum256(WithLF(content))
	return hex.EncodeToString(sum[:HashBytes])
}

// HashOf is Hash for content that is not in memory. It also writes it to each of also.
func HashOf(content io.WriterTo, also ...io.Writer) (string, error) {
	digest := sha256.New()
	lines := &lfWriter{to: digest}
	_, err := content.WriteTo(io.MultiWriter(append(also, lines)...))
	digest.Write(lines.held)
	return hex.EncodeToString(digest.Sum(nil)[:HashBytes]), err
}

// An lfWriter is WithLF for a hash, which never fails to write.
type lfWriter struct {
	to   io.Writer
	held []byte // a CR at the end of the last write
}

func (w *lfWriter) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if data[0] != '\n' {
		_, _ = w.to.Write(w.held)
	}
	rest, endsInCR := bytes.CutSuffix(data, []byte("\r"))
	if w.held = nil; endsInCR {
		w.held = []byte("\r")
	}
	for at := bytes.Index(rest, []byte("\r\n")); at >= 0; at = bytes.Index(rest, []byte("\r\n")) {
		_, _ = w.to.Write(rest[:at])
		rest = rest[at+1:]
	}
	_, _ = w.to.Write(rest)
	return len(data), nil
}

// WithLF returns content with LF for each CRLF.
func WithLF(content []byte) []byte {
	if bytes.IndexByte(content, '\r') < 0 {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}
