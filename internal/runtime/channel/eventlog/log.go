package eventlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// FileName is the log's name in a channel's folder.
const FileName = "events.jsonl"

// MaxTextBytes is the most text that one event may carry.
const MaxTextBytes = 16 << 20

// ErrTooLarge refuses text beyond MaxTextBytes.
var ErrTooLarge = fmt.Errorf("the text is over the limit of %d MiB; put it in a file and send the path", MaxTextBytes>>20)

// A Log is the events of the channel whose folder is Dir.
type Log struct{ Dir string }

// Path is the log's file.
func (l Log) Path() string { return filepath.Join(l.Dir, FileName) }

// Append adds events in one write. Once it returns, they survive the death of
// any process.
func (l Log) Append(events ...Event) ([]Record, error) {
	return l.Update(func(*Reader, int64) ([]Event, error) { return events, nil })
}

// Update appends the events that decide returns. No other writer runs in
// between, so decide can rely on what it reads, and on seq being the number of
// its first event.
func (l Log) Update(decide func(log *Reader, seq int64) ([]Event, error)) ([]Record, error) {
	unlock, err := l.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	file, err := os.OpenFile(l.Path(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	log := &Reader{file: file}
	if err := log.repair(); err != nil {
		return nil, err
	}
	seq := log.lastSeq() + 1
	events, err := decide(log, seq)
	if err = errors.Join(err, log.err); err != nil || len(events) == 0 {
		return nil, err
	}
	data, records, err := encode(events, seq, log.end)
	if err != nil {
		return nil, err
	}
	if _, err := file.WriteAt(data, log.end); err != nil {
		return nil, err
	}
	// Scripts read this number; the log alone decides the next one.
	_ = Overwrite(filepath.Join(l.Dir, ".seq"), strconv.FormatInt(records[len(records)-1].Seq, 10)+"\n")
	return records, nil
}

// repair removes the half-written line that a killed writer left. If the last line is a whole
// event that lacks only its line end, it adds that.
func (r *Reader) repair() error {
	info, err := r.measure()
	if err != nil {
		return err
	}
	if r.end < info.Size() {
		return r.cutFragment(info.Size())
	}
	var last [1]byte
	if _, err := r.file.ReadAt(last[:], r.end-1); err != nil || last[0] == '\n' {
		return nil // an empty log has no last byte
	}
	_, err = r.file.WriteAt([]byte("\n"), r.end)
	r.end++
	return err
}

// cutFragment removes the last line. It finds that line again, since measure ignores a failed
// read and r.end may be wrong.
func (r *Reader) cutFragment(size int64) error {
	for offset := range r.linesBackward(size) {
		r.end = offset
		return r.file.Truncate(offset)
	}
	return r.err
}

func (r *Reader) lastSeq() int64 {
	for record := range r.Backward(r.end) {
		if record.Seq > 0 {
			return record.Seq
		}
	}
	return 0
}

func encode(events []Event, seq, offset int64) ([]byte, []Record, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	now := time.Now().UTC().Format(timeLayout)
	records := make([]Record, len(events))
	for i, event := range events {
		if len(event.Text)+len(event.Message) > MaxTextBytes {
			return nil, nil, ErrTooLarge
		}
		event.Seq, event.Time = seq+int64(i), now
		start := data.Len()
		if err := encoder.Encode(&event); err != nil {
			return nil, nil, err
		}
		records[i].read(data.Bytes()[start:], offset+int64(start))
	}
	return data.Bytes(), records, nil
}

// Overwrite sets a small file's content in place. Emptying or replacing the
// file would make ext4 flush it, which costs more than the whole append.
func Overwrite(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}
