package mem

import (
	"bytes"

	"github.com/buger/jsonparser"
)

// A Role is who spoke.
type Role string

// The two sides of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A format reads one client's kind of log, in which each line is a JSON
// record. Records that it does not know, or that are damaged, say nothing.
type format interface {
	// identify fills in the id, parent and folder from a record that has them.
	identify(record []byte, session *Session)
	// title returns the name that the record gives the conversation, if any.
	title(record []byte) string
	// read passes what was said in a log to the dialogue.
	read(path string, into *dialogue) error
}

func formatNamed(name string) format {
	switch name {
	case "transcript":
		return transcriptFormat{}
	case "rollout":
		return rolloutFormat{}
	case "tree":
		return treeFormat{}
	}
	return nil
}

// A dialogue receives a conversation as it is read, and passes each turn to a callback. The
// bytes that a callback gets are valid only during the call.
type dialogue struct {
	// onTurn returns whether to read on.
	onTurn func(role Role, said []byte) bool
	// onToolCall, if set, receives the input of each call as JSON text.
	onToolCall func(input []byte)

	turns         int
	done          bool
	said, decoded []byte
}

func (s *Session) read(into *dialogue) error { return s.format.read(s.FilePath, into) }

// message takes the content at path in a record: a string, or a list of blocks.
func (d *dialogue) message(role Role, record []byte, path ...string) {
	if role != User && role != Assistant {
		return
	}
	if block := firstBlock(record, path[0]); block != nil {
		if d.onToolCall == nil && !mayHoldText(block) {
			return
		}
		// Most messages are one text block, scanned once here.
		if isText(block) {
			if said, _, end, err := jsonparser.Get(block, "text"); err == nil && bytes.HasPrefix(block[end:], []byte("}]")) {
				d.add(role, said)
				d.endTurn(role)
				return
			}
		}
	}
	var calls [][]byte
	_, err := jsonparser.ArrayEach(record, func(block []byte, _ jsonparser.ValueType, _ int, _ error) {
		if isText(block) {
			d.add(role, rawField(block, "text"))
		} else if kind := field(block, "type"); kind == "tool_use" || kind == "toolCall" {
			calls = append(calls, block)
		}
	}, path...)
	if err != nil {
		d.add(role, rawField(record, path...))
	}
	d.endTurn(role)
	for _, call := range calls {
		d.toolCall(call)
	}
}

// firstBlock returns the record from the first block of its content on, where
// the content is a list that follows the role as clients write it.
func firstBlock(record []byte, parent string) []byte {
	_, _, end, err := jsonparser.Get(record, parent, "role")
	if err != nil {
		return nil
	}
	if block, ok := bytes.CutPrefix(record[end:], []byte(`,"content":[`)); ok {
		return block
	}
	return nil
}

// mayHoldText is a quick test for the key "text". It searches from the x, the rarest letter,
// which is fastest.
func mayHoldText(record []byte) bool { return bytes.Contains(record, []byte(`xt"`)) }

func isText(block []byte) bool {
	kind := string(rawField(block, "type"))
	return kind == "text" || kind == "input_text" || kind == "output_text"
}

// summary adds a client's summary of earlier turns, but only if the log does not hold those
// turns themselves.
func (d *dialogue) summary(record []byte, path ...string) {
	if d.turns == 0 {
		d.message(Assistant, record, path...)
	}
}

func (d *dialogue) toolCall(input []byte) {
	if d.onToolCall != nil {
		d.onToolCall(input)
	}
}

// add appends the inside of a JSON string to the current turn.
func (d *dialogue) add(role Role, escaped []byte) {
	if cap(d.decoded) < len(escaped) {
		d.decoded = make([]byte, 2*len(escaped))
	}
	said, err := jsonparser.Unescape(escaped, d.decoded)
	if err != nil {
		said = escaped
	}
	if role == User {
		said = withoutInjections(said)
	}
	if said = bytes.TrimSpace(said); len(said) == 0 {
		return
	}
	if len(d.said) > 0 {
		d.said = append(d.said, "\n\n"...)
	}
	d.said = append(d.said, said...)
}

func (d *dialogue) endTurn(role Role) {
	if len(d.said) > 0 && !d.done {
		d.turns++
		d.done = !d.onTurn(role, d.said)
	}
	d.said = d.said[:0]
}

// rawField returns the string at path, still escaped, or nothing.
func rawField(record []byte, path ...string) []byte {
	value, kind, _, err := jsonparser.Get(record, path...)
	if err != nil || kind != jsonparser.String {
		return nil
	}
	return value
}

// field returns the string at path, or "".
func field(record []byte, path ...string) string {
	value, _ := jsonparser.ParseString(rawField(record, path...))
	return value
}

// roleAt returns the role at path, or none if it is neither side's.
func roleAt(record []byte, path ...string) Role {
	switch string(rawField(record, path...)) {
	case string(User):
		return User
	case string(Assistant):
		return Assistant
	}
	return ""
}

// mentions is a quick test of whether a record may hold a key that ends so.
func mentions(record []byte, key string) bool { return bytes.Contains(record, []byte(key+`"`)) }

// flagged reports whether the record's key is true.
func flagged(record []byte, key string) bool {
	if !mentions(record, key) {
		return false
	}
	value, _ := jsonparser.GetBoolean(record, key)
	return value
}
