package encode

import (
	"bytes"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// JSON gives Fields as an object with a line for each, and any other
// value on one line.
func JSON(value any) (string, error) {
	var out bytes.Buffer
	err := writeJSON(&out, value, "\n  ")
	return out.String(), err
}

func writeJSON(out *bytes.Buffer, value any, indent string) error {
	if list, ok := AsList(value); ok {
		out.WriteByte('[')
		for i, element := range list {
			if i > 0 {
				out.WriteString(", ")
			}
			if err := writeJSON(out, element, indent); err != nil {
				return err
			}
		}
		return out.WriteByte(']')
	}
	fields, ok := value.(spec.Fields)
	if !ok {
		encoded, err := text.MarshalJSON(value, "")
		out.Write(encoded)
		return err
	}
	out.WriteByte('{')
	for i, field := range fields {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(indent)
		out.WriteString(text.JSON(field.Key) + ": ")
		if err := writeJSON(out, field.Value, indent+"  "); err != nil {
			return err
		}
	}
	out.WriteString(strings.TrimSuffix(indent, "  ") + "}")
	return nil
}
