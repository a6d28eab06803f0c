package text

import (
	"bytes"
	"encoding/json"
)

// MarshalJSON is json.Marshal that leaves <, > and & as they are. With an
// indent, each member and element has a line of its own.
func MarshalJSON(value any, indent string) ([]byte, error) {
	var out bytes.Buffer
	err := WriteJSON(&out, value, indent)
	return out.Bytes(), err
}

// WriteJSON is MarshalJSON that adds to a buffer.
func WriteJSON(out *bytes.Buffer, value any, indent string) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	if err == nil {
		out.Truncate(out.Len() - len("\n"))
	}
	return err
}

// JSON writes one line for a value that always encodes: text, finite numbers,
// and lists, maps and structs of them.
func JSON(value any) string {
	data, _ := MarshalJSON(value, "")
	return string(data)
}
