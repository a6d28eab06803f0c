package secret

import "io"

// A large text is searched a window at a time. Each window repeats the end of the one before,
// by far more than the longest token. A small window keeps the slow patterns near their marks.
const (
	windowBytes  = 128 << 10
	overlapBytes = 16 << 10
)

// KindIn returns the kind of the first credential that Find would find in content, or "".
// It does not hold all of the content.
func KindIn(content io.WriterTo) (kind string, err error) {
	s := new(searcher)
	if _, err = content.WriteTo(s); err == nil && s.kind == "" {
		s.search(len(s.window))
	}
	return s.kind, err
}

type searcher struct {
	window []byte
	// from is where a finding may start. A later window's first byte only shows whether a word begins after it.
	from int
	kind string
}

func (s *searcher) Write(data []byte) (int, error) {
	if s.kind != "" {
		return len(data), nil
	}
	if s.window = append(s.window, data...); len(s.window) >= windowBytes {
		end := len(s.window) - overlapBytes
		s.search(end)
		s.window, s.from = append(s.window[:0], s.window[end-1:]...), 1
	}
	return len(data), nil
}

// search notes the first credential that starts before end.
func (s *searcher) search(end int) {
	for _, found := range Find(string(s.window)) {
		if found.Start >= s.from && found.Start < end {
			s.kind = found.Kind
			return
		}
	}
}
