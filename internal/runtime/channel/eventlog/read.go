package eventlog

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
)

// Reads start small, for a tail, and grow for a long scan.
const (
	firstRead   = 4 << 10
	largestRead = 256 << 10
)

// ErrRemoved means that the log that a Reader has open was deleted.
var ErrRemoved = errors.New("the channel was removed")

// A Reader sees the events that were whole at its last Refresh. No writer
// changes those, so it needs no lock.
type Reader struct {
	file *os.File
	end  int64
	err  error
}

// Open starts reading the log.
func (l Log) Open() (*Reader, error) {
	// Unlike os.Open, this lets Windows delete a log that a waiter is reading.
	file, err := os.OpenInRoot(l.Dir, FileName)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file}
	if _, err := r.measure(); err != nil {
		file.Close()
		return nil, err
	}
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() error { return r.file.Close() }

// End is the offset after the last event.
func (r *Reader) End() int64 { return r.end }

// Err returns the error that cut a scan short.
func (r *Reader) Err() error { return r.err }

// Refresh takes in the events appended since. With ErrRemoved, the log's
// last events can still be read.
func (r *Reader) Refresh() error {
	current, statErr := os.Stat(r.file.Name())
	opened, err := r.measure()
	if err != nil {
		return err
	}
	if errors.Is(statErr, fs.ErrNotExist) || statErr == nil && !os.SameFile(opened, current) {
		return ErrRemoved
	}
	return statErr
}

// measure sets the end before any half-written line. An event that lacks
// only its line end counts.
func (r *Reader) measure() (fs.FileInfo, error) {
	info, err := r.file.Stat()
	if err != nil || info.Size() == r.end {
		return info, err
	}
	var last [1]byte
	if _, err := r.file.ReadAt(last[:], info.Size()-1); err == nil && last[0] == '\n' {
		r.end = info.Size()
		return info, nil
	}
	// A writer may be cutting the fragment off, so a short read is no failure:
	// its append brings the next refresh.
	tail := Reader{file: r.file}
	for offset, line := range tail.linesBackward(info.Size()) {
		var record Record
		if r.end = offset; record.read(line, offset) && record.Whole() {
			r.end = record.End
		}
		break
	}
	return info, nil
}

// Forward yields the events from an offset on, skipping lines that are none.
// It reuses the Record.
func (r *Reader) Forward(offset int64) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		var record Record
		var buffer []byte
		for size := firstRead; offset < r.end; size = min(size*2, largestRead) {
			kept := len(buffer)
			more := int(min(int64(max(size, kept)), r.end-offset-int64(kept)))
			buffer = slices.Grow(buffer, more)[:kept+more]
			if _, err := r.file.ReadAt(buffer[kept:], offset+int64(kept)); err != nil {
				r.err = err
				return
			}
			whole := len(buffer)
			if offset+int64(whole) < r.end {
				whole = bytes.LastIndexByte(buffer, '\n') + 1
			}
			for line := range bytes.Lines(buffer[:whole]) {
				if record.read(line, offset) && !yield(&record) {
					return
				}
				offset += int64(len(line))
			}
			buffer = append(buffer[:0], buffer[whole:]...)
		}
	}
}

// Backward yields the events before an offset, the latest first. It reuses
// the Record.
func (r *Reader) Backward(before int64) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		var record Record
		for offset, line := range r.linesBackward(before) {
			if record.read(line, offset) && !yield(&record) {
				return
			}
		}
	}
}

func (r *Reader) linesBackward(before int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		var buffer []byte // the file from start on, less the lines yielded
		for start, size := before, firstRead; start > 0; size = min(size*2, largestRead) {
			kept := len(buffer)
			more := int(min(int64(max(size, kept)), start))
			start -= int64(more)
			buffer = slices.Grow(buffer, more)[:kept+more]
			copy(buffer[more:], buffer[:kept])
			if _, err := r.file.ReadAt(buffer[:more], start); err != nil {
				r.err = err
				return
			}
			for len(buffer) > 0 {
				lineAt := bytes.LastIndexByte(buffer[:len(buffer)-1], '\n') + 1
				if lineAt == 0 && start > 0 {
					break
				}
				if !yield(start+int64(lineAt), buffer[lineAt:]) {
					return
				}
				buffer = buffer[:lineAt]
			}
		}
	}
}

// First returns the log's first event, or an empty one.
func (r *Reader) First() *Event { return firstOf(r.Forward(0)) }

// Last returns the log's last event, or an empty one.
func (r *Reader) Last() *Event { return firstOf(r.Backward(r.end)) }

// At returns the event at an offset. Offset 0 stands for none, and gives an empty one.
func (r *Reader) At(offset int64) *Event {
	if offset == 0 {
		return new(Event)
	}
	return firstOf(r.Forward(offset))
}

func firstOf(records iter.Seq[*Record]) *Event {
	for record := range records {
		return record.Event()
	}
	return new(Event)
}

// After returns an offset from which every event numbered above seq follows.
// A few earlier ones may follow too.
func (r *Reader) After(seq int64) int64 {
	// In old logs two writers could take the same number, so events may be a little out of
	// order.
	const disorder = 64
	if seq <= disorder {
		return 0
	}
	for record := range r.Backward(r.end) {
		if record.Seq > 0 && record.Seq <= seq-disorder {
			return record.End
		}
	}
	return 0
}
