package encode

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// LineWidth is the width within which Prettier keeps a list on one line.
const LineWidth = 80

// JSON gives Fields as an object with a line for each, laid out as Prettier
// would, and any other value on one line.
func JSON(value any) (string, error) {
	if fields, _ := value.(spec.Fields); len(fields) > 0 {
		var out bytes.Buffer
		err := WriteJSON(&out, fields)
		return out.String(), err
	}
	list, isList := AsList(value)
	if !isList {
		encoded, err := text.MarshalJSON(value, "")
		return string(encoded), err
	}
	parts := make([]string, len(list))
	for i, element := range list {
		var err error
		if parts[i], err = JSON(element); err != nil {
			return "", err
		}
	}
	return "[" + strings.Join(parts, ", ") + "]", nil
}

// WriteJSON is JSON for the fields of a file.
func WriteJSON(out *bytes.Buffer, fields spec.Fields) error {
	if len(fields) == 0 {
		empty, err := JSON(fields)
		out.WriteString(empty)
		return err
	}
	out.WriteString("{\n")
	for i, field := range fields {
		comma := ","
		if i == len(fields)-1 {
			comma = ""
		}
		if word, isText := field.Value.(string); isText { // a prompt is too long to pass through PrettyJSON
			out.WriteString("  " + text.JSON(field.Key) + ": ")
			_ = text.WriteJSON(out, word, "") // text always encodes
			out.WriteString(comma + "\n")
			continue
		}
		value, err := text.MarshalJSON(field.Value, "  ")
		if err != nil {
			return err
		}
		member := "  " + text.JSON(field.Key) + ": " + strings.ReplaceAll(string(value), "\n", "\n  ") + comma
		out.Write(joinShortLists([]byte(member)))
		out.WriteString("\n")
	}
	out.WriteString("}")
	return nil
}

// PrettyJSON writes a value as Prettier would: a line for each member and
// element, except that a list of scalars stays on one line if it fits.
func PrettyJSON(value any) ([]byte, error) {
	indented, err := text.MarshalJSON(value, "  ")
	return joinShortLists(indented), err
}

func joinShortLists(indented []byte) []byte {
	lines := bytes.Split(indented, []byte("\n"))
	out := make([]byte, 0, len(indented))
	for i := 0; i < len(lines); i++ {
		line, used := joinShortList(lines[i:])
		out, i = append(append(out, line...), '\n'), i+used
	}
	return out[:len(out)-1]
}

// joinShortList returns the first line, with the list that it opens if that fits
// in it, and how many more lines that took.
func joinShortList(lines [][]byte) (line []byte, used int) {
	if !bytes.HasSuffix(lines[0], []byte("[")) {
		return lines[0], 0
	}
	line = bytes.Clone(lines[0])
	for i, next := range lines[1:] {
		next = bytes.TrimSpace(next)
		if i > 0 && next[0] != ']' {
			line = append(line, ' ')
		}
		if line = append(line, next...); next[0] == '{' || next[0] == '[' || utf8.RuneCount(line) > LineWidth {
			break
		} else if next[0] == ']' {
			return line, i + 1
		}
	}
	return lines[0], 0
}
