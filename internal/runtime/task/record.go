package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// A record is a JSON object that keeps its keys in order, and the spelling of
// every value that is not set anew.
type record []field

type field struct {
	key   string
	value any
}

func parseRecord(source []byte) (record, error) {
	decoder := json.NewDecoder(bytes.NewReader(source))
	if start, err := decoder.Token(); err != nil || start != json.Delim('{') {
		return nil, errors.New("not a JSON object")
	}
	var r record
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		key, _ := token.(string)
		r = append(r, field{key, value})
	}
	return r, nil
}

// set changes a key in place, or adds it at the end.
func (r *record) set(key string, value any) {
	r.setWhere(key, value, func(other string) bool { return other == key })
}

// setField is set for a key of task.json, which is read in any letter case.
func (r *record) setField(key string, value any) {
	r.setWhere(key, value, func(other string) bool { return strings.EqualFold(other, key) })
}

func (r *record) setWhere(key string, value any, matches func(string) bool) {
	if !slices.ContainsFunc(*r, func(f field) bool { return matches(f.key) }) {
		*r = append(*r, field{key: key})
	}
	for i, f := range *r {
		if matches(f.key) {
			(*r)[i].value = value
		}
	}
}

func (r record) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i, f := range r {
		if i > 0 {
			out.WriteByte(',')
		}
		keyErr := encoder.Encode(f.key)
		out.WriteByte(':')
		if err := errors.Join(keyErr, encoder.Encode(f.value)); err != nil {
			return nil, err
		}
	}
	return append(out.Bytes(), '}'), nil
}

// format lays the record out as a task.json: two spaces, no last line end.
func (r record) format() ([]byte, error) {
	data, err := r.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, data, "", "  ")
	return out.Bytes(), err
}

// JSONLine encodes a value on one line, with a space after each comma and
// colon, as the rows of a manifest are.
func JSONLine(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("\t", "") // strings hold neither a raw line end nor a tab
	err := encoder.Encode(value)
	return strings.NewReplacer(",\n\t", ", ", "\n\t", "").Replace(out.String()), err
}

// OrNull makes empty text a JSON null.
func OrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
