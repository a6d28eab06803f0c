package eventlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// A Record is an event as it lies in the log. Its first fields are known at
// once, so that a scan parses only the events that it wants.
type Record struct {
	Kind Kind
	By   string
	Seq  int64
	// Offset and End are the record's place in the file. Old logs repeat
	// sequence numbers, so only the place tells two records apart.
	Offset, End int64
	// Line has no line end, and is valid until the scan moves on.
	Line []byte

	event *Event
}

// Event parses the record. Fields that cannot be read are left empty.
func (r *Record) Event() *Event {
	if r.event == nil {
		r.event = &Event{Kind: r.Kind, By: r.By, Seq: r.Seq}
		r.event.decode(r.Line)
	}
	return r.event
}

// Whole reports whether the line is valid JSON. Reading a record checks only its two ends.
func (r *Record) Whole() bool { return json.Valid(r.Line) }

func (e *Event) decode(line []byte) bool {
	err := json.Unmarshal(line, e)
	if e.Context == nil {
		e.Context = e.LinkedContext
	}
	_, oddField := errors.AsType[*json.UnmarshalTypeError](err)
	return (err == nil || oddField) && e.Kind != ""
}

// read fills the record from a line that starts at offset, and reports
// whether the line is an event.
func (r *Record) read(line []byte, offset int64) bool {
	*r = Record{Offset: offset, End: offset + int64(len(line))}
	r.Line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if r.peek() {
		return true
	}
	r.event = new(Event)
	ok := r.event.decode(r.Line)
	r.Kind, r.By, r.Seq = r.event.Kind, r.event.By, r.event.Seq
	return ok
}

// peek reads a line of the usual shape, {"kind":…,"by":…,…,"seq":…,"ts":…},
// from its two ends.
func (r *Record) peek() bool {
	kind, rest, ok := cutString(r.Line, `{"kind":"`)
	if !ok || len(kind) == 0 {
		return false
	}
	by, rest, ok := cutString(rest, `,"by":"`)
	timeAt := len(rest) - len(`,"ts":"`+timeLayout+`"}`)
	if !ok || timeAt < 0 {
		return false
	}
	if _, end, ok := cutString(rest[timeAt:], `,"ts":"`); !ok || string(end) != "}" {
		return false
	}
	digitsAt := bytes.LastIndexByte(rest[:timeAt], ':') + 1
	seq, err := strconv.ParseInt(string(rest[digitsAt:timeAt]), 10, 64)
	r.Kind, r.By, r.Seq = Kind(kind), string(by), seq
	return err == nil && bytes.HasSuffix(rest[:digitsAt], []byte(`,"seq":`))
}

// cutString takes the JSON string that follows prefix, if it has no escapes.
func cutString(line []byte, prefix string) (value, rest []byte, ok bool) {
	if rest, ok = bytes.CutPrefix(line, []byte(prefix)); !ok {
		return nil, nil, false
	}
	value, rest, ok = bytes.Cut(rest, []byte(`"`))
	return value, rest, ok && bytes.IndexByte(value, '\\') < 0 && utf8.Valid(value)
}

// Mentions is a quick test of whether the line may hold name as a key or a value. It may
// wrongly say yes, but never wrongly no.
func (r *Record) Mentions(name string) bool {
	mayBeEscaped := strings.ContainsAny(name, "\"\\\t\n")
	return bytes.Contains(r.Line, []byte(`"`+name+`"`)) || bytes.Contains(r.Line, []byte(`\u`)) || mayBeEscaped
}

// Speaker is whom the event counts as coming from. What the runtime says of a
// worker counts as the worker's.
func (r *Record) Speaker() string {
	if byRuntime(r.By) {
		return r.Event().About()
	}
	return r.By
}
