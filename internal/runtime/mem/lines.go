package mem

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
)

const (
	bufferBytes = 256 << 10
	// maxRecordBytes is far above a message with several pasted images.
	maxRecordBytes = 64 << 20
)

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferBytes) }}

// longRecord is the one buffer for records that outgrow a reader's own, so
// that memory does not depend on how many logs are read at once.
var longRecord struct {
	sync.Mutex
	buffer []byte
}

// eachRecord calls visit with each line of a log from the offset on, until it
// returns false. A line is valid only during its call.
func eachRecord(path string, offset int64, visit func(record []byte) bool) error {
	log, err := openLog(path, offset)
	if err != nil {
		return err
	}
	defer log.Close()
	reader, _ := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	reader.Reset(&gradualReader{log, 8 << 10})

	var skipped error
	for more := true; more; {
		record, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			more, err = visitLong(reader, record, visit)
		} else if len(record) > 1 {
			more = visit(record)
		}
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			skipped = fmt.Errorf("%s: skipped a record of more than %d MB", path, maxRecordBytes>>20)
		case errors.Is(err, io.EOF):
			return skipped
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return skipped
}

// compressedSuffix is added to the name of an old log that its client has compressed.
const compressedSuffix = ".zst"

func isCompressed(path string) bool { return strings.HasSuffix(path, compressedSuffix) }

// openLog reads a log from an offset, which for a compressed one must be zero.
func openLog(path string, offset int64) (io.ReadCloser, error) {
	if isCompressed(path) {
		return decompress(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// decompress runs the zstd program, since the library would add to every
// command's start-up. Closing the reader early ends the program.
func decompress(path string) (io.ReadCloser, error) {
	program, err := exec.LookPath("zstd")
	if err != nil {
		return nil, errors.New("some logs are compressed; install the zstd program to read them")
	}
	reader, writer := io.Pipe()
	unzip := exec.Command(program, "--decompress", "--stdout", "--", path)
	unzip.Stdout = writer
	go func() {
		if unzip.Run() != nil {
			writer.CloseWithError(errors.New("zstd cannot decompress it"))
		}
		writer.Close()
	}()
	return reader, nil
}

// visitLong reads on to the end of the record that begins with part.
func visitLong(reader *bufio.Reader, part []byte, visit func([]byte) bool) (more bool, err error) {
	longRecord.Lock()
	defer longRecord.Unlock()
	if longRecord.buffer == nil {
		longRecord.buffer = make([]byte, maxRecordBytes) // only the pages that get used take memory
	}
	size := copy(longRecord.buffer, part)
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); size += len(part) {
		part, err = reader.ReadSlice('\n')
		copy(longRecord.buffer[min(size, maxRecordBytes):], part)
	}
	if size > maxRecordBytes {
		return true, bufio.ErrTooLong
	}
	return visit(longRecord.buffer[:size]), err
}

// A gradualReader begins with small reads, since most logs are opened for
// their first lines alone.
type gradualReader struct {
	io.Reader
	limit int
}

func (r *gradualReader) Read(into []byte) (int, error) {
	into = into[:min(len(into), r.limit)]
	r.limit = min(r.limit*4, bufferBytes)
	return r.Reader.Read(into)
}
