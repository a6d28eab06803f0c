package eventlog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// Refused is the Status of a call that was not allowed to run.
const Refused = "refused"

// A Call is a worker's use of a tool: the Detail of a progress event.
type Call struct {
	Tool   string `json:"tool"`
	Input  string `json:"input_summary"`
	Status string `json:"status,omitzero"`
	// Advice says why a call was refused, and how to allow it.
	Advice string `json:"advice,omitzero"`
	// Edits are the files that an editing tool is used on, from the worker's folder.
	Edits []string `json:"edits,omitzero"`
}

// Subject is what the call is about. An input in JSON may have been cut short,
// so it is read a field at a time.
func (c Call) Subject() string {
	var subjects []string
	fields := json.NewDecoder(strings.NewReader(c.Input))
	if open, _ := fields.Token(); open != json.Delim('{') {
		return c.Input
	}
	for fields.More() {
		var value any
		key, err := fields.Token()
		if err != nil || fields.Decode(&value) != nil {
			break
		}
		switch key {
		case "command", "file_path", "pattern", "path", "url", "query":
			subjects = append(subjects, fmt.Sprint(value))
		}
	}
	return cmp.Or(strings.Join(subjects, " "), c.Input)
}
