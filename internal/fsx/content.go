package fsx

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"unsafe"
)

// Content is what a file holds, or is to hold. It need not be in memory, and can be written
// any number of times.
type Content interface {
	io.WriterTo
	Size() int64
}

// Bytes is Content in memory.
type Bytes []byte

// Size implements Content.
func (b Bytes) Size() int64 { return int64(len(b)) }

// WriteTo implements Content.
func (b Bytes) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(b)
	return int64(n), err
}

// ReadAll returns the bytes of content, or nil if there is none.
func ReadAll(content Content) ([]byte, error) {
	if inMemory, ok := content.(Bytes); ok || content == nil {
		return inMemory, nil
	}
	all := bytes.NewBuffer(make([]byte, 0, content.Size()))
	_, err := content.WriteTo(all)
	return all.Bytes(), err
}

// ReadText is ReadAll for text. It does not copy content that is in memory.
func ReadText(content Content) (string, error) {
	data, err := ReadAll(content)
	return unsafe.String(unsafe.SliceData(data), len(data)), err // no Content is changed once it is made
}

// Stored is Content that stays on disk until it is needed.
type Stored struct {
	FS   fs.FS
	Name string
	size int64
}

// Store is ReadFileInfo that does not read the file yet.
func Store(fsys fs.FS, name string, limit int64) (Content, fs.FileInfo, error) {
	file, info, err := openRegular(fsys, name, limit) // so that one which cannot be read is reported now
	if err != nil {
		return nil, nil, err
	}
	return &Stored{fsys, name, info.Size()}, info, file.Close()
}

// Size is the file's size when it was found.
func (s *Stored) Size() int64 { return s.size }

const copyBufferBytes = 64 << 10

var copyBuffers = sync.Pool{New: func() any { return new([copyBufferBytes]byte) }}

// WriteTo implements Content. It fails if the file has another size by now.
func (s *Stored) WriteTo(w io.Writer) (int64, error) {
	buffer := copyBuffers.Get().(*[copyBufferBytes]byte)
	defer copyBuffers.Put(buffer)
	if s.size < copyBufferBytes {
		if data, ok := readSmall(s.FS, s.Name, buffer[:]); ok && int64(len(data)) == s.size {
			return Bytes(data).WriteTo(w)
		}
	}
	file, err := s.FS.Open(s.Name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	// The wrapper hides a ReadFrom, which would not use the buffer.
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(file, s.size+1), buffer[:])
	if err == nil && n != s.size {
		err = &fs.PathError{Op: "read", Path: s.Name, Err: errors.New("it changed while it was being read")}
	}
	return n, err
}

// Seen is Content that was read once, with its Sum. Writing it fails with a *ChangedError if
// it is no longer the same.
type Seen struct {
	Content
	Sum Sum
}

// SeenIn returns the file name, which had that sum, as Content.
func SeenIn(fsys fs.FS, name string, sum Sum) *Seen {
	return &Seen{&Stored{fsys, name, sum.size}, sum}
}

// WriteTo implements Content.
func (s *Seen) WriteTo(w io.Writer) (int64, error) {
	var now Summer
	n, err := s.Content.WriteTo(io.MultiWriter(w, &now))
	if err == nil && now.Sum() != s.Sum || err != nil && !s.unchanged() {
		err = new(ChangedError)
	}
	return n, err
}

// unchanged tells a failure to write from a file that is gone, or has grown.
func (s *Seen) unchanged() bool {
	sum, err := SumOf(s.Content)
	return err == nil && sum == s.Sum
}

// A Sum tells whether content is the same as before. It means nothing outside this process.
type Sum struct {
	size int64
	hash uint64
}

var sumSeed = sync.OnceValue(maphash.MakeSeed)

// Sum returns the sum of the bytes.
func (b Bytes) Sum() Sum { return Sum{b.Size(), maphash.Bytes(sumSeed(), b)} }

// SumOf reads content, unless its sum is known.
func SumOf(content Content) (Sum, error) {
	switch content := content.(type) {
	case Bytes:
		return content.Sum(), nil
	case *Seen:
		return content.Sum, nil
	}
	var summer Summer
	_, err := content.WriteTo(&summer)
	return summer.Sum(), err
}

// A Summer makes the Sum of what is written to it.
type Summer struct {
	size int64
	hash maphash.Hash
}

func (s *Summer) Write(data []byte) (int, error) {
	if s.size == 0 {
		s.hash.SetSeed(sumSeed())
	}
	s.size += int64(len(data))
	return s.hash.Write(data)
}

// Sum returns the sum so far.
func (s *Summer) Sum() Sum {
	if s.size == 0 {
		return Bytes(nil).Sum()
	}
	return Sum{s.size, s.hash.Sum64()}
}

// holds reports whether path is a regular file with that content.
func holds(path string, content Content) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return Same(&Stored{os.DirFS(filepath.Dir(path)), filepath.Base(path), info.Size()}, content)
}

// Same reports whether a and b can be read, and have the same bytes.
func Same(a, b Content) bool {
	if a.Size() != b.Size() {
		return false
	}
	first, firstErr := SumOf(a)
	second, secondErr := SumOf(b)
	return firstErr == nil && secondErr == nil && first == second
}
