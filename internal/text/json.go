package text

import (
	"bytes"
	"encoding/json"
	"io"
)

// MarshalJSON is json.Marshal that leaves <, > and & as they are. With an
// indent, each member and element has a line of its own.
func MarshalJSON(value any, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// JSON writes one line for a value that always encodes: text, finite numbers,
// and lists, maps and structs of them.
func JSON(value any) string {
	data, _ := MarshalJSON(value, "")
	return string(data)
}

// WriteJSON is JSON for a long text, which it does not copy on the way.
func WriteJSON(out io.Writer, s string) {
	encoder := json.NewEncoder(withoutLineEnd{out})
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // text always encodes
}

// withoutLineEnd drops the line end with which an encoder ends its one write.
type withoutLineEnd struct{ io.Writer }

func (w withoutLineEnd) Write(data []byte) (int, error) {
	_, err := w.Writer.Write(bytes.TrimSuffix(data, []byte("\n")))
	return len(data), err
}
