// Package lock reads and writes generated.lock, the record of what we wrote.
//
// The format is made for git's union merge: a line of tab-separated fields
// for each output, in which any line can stand without the others. A reader
// accepts every hash listed for a path, and skips a line that it cannot read.
// That is safe: a lost line only means that we treat a file as the team's.
package lock

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// File is the committed lock.
const File = trellisdir.Name + "/generated.lock"

// Kind is how much of a file a record is about.
type Kind string

// The kinds of record. One that is none of these is a merge format, such as
// "json", and its Key names an entry.
const (
	Whole Kind = "file"
	Block Kind = "block"
)

// A Record is one thing that we wrote.
type Record struct {
	Path string
	Kind Kind
	Hash string
	Key  string
}

// Subject is the record without its hash: the file, block or entry that it is about.
func (r Record) Subject() Record {
	r.Hash = ""
	return r
}

// A Lock is the records, with the output revision of the program that wrote them.
type Lock struct {
	Revision int
	Records  []Record
	// Imported has the Records of what an import took over without changing it. They stand apart,
	// above the revision line, and count only while a Receipt lists them.
	Imported map[Record]bool
}

const heading = "# Written by trellis-gen generate. Commit it; do not edit it.\n"

// Parse reads a lock's text.
func Parse(data []byte) Lock { return parse(string(data)) }

// ParseInPlace is Parse for data that is never changed. The records point into it.
func ParseInPlace(data []byte) Lock { return parse(unsafe.String(unsafe.SliceData(data), len(data))) }

func parse(text string) Lock {
	lock := Lock{Records: make([]Record, 0, strings.Count(text, "\n"))}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		path, rest, isRecord := strings.Cut(line, "\t")
		if number, ok := strings.CutPrefix(line, "revision "); ok && !isRecord {
			if lock.Revision == 0 && len(lock.Records) > 0 {
				lock.Imported = make(map[Record]bool, len(lock.Records))
				for _, record := range lock.Records {
					lock.Imported[record] = true
				}
			}
			revision, _ := strconv.Atoi(number)
			lock.Revision = max(lock.Revision, revision)
		}
		kind, rest, _ := strings.Cut(rest, "\t")
		hash, key, _ := strings.Cut(rest, "\t")
		if strings.HasPrefix(path, `"`) {
			path, _ = strconv.Unquote(path)
		}
		if path != "" && kind != "" && hash+key != "" {
			lock.Records = append(lock.Records, Record{Path: path, Kind: Kind(kind), Hash: hash, Key: key})
		}
	}
	return lock
}

// IsSorted reports whether the records are as Bytes would leave them.
func (l *Lock) IsSorted() bool {
	imported := l.leadingImported()
	for i := 1; i < len(l.Records); i++ {
		if i > imported && l.Imported[l.Records[i]] || i != imported && compare(l.Records[i-1], l.Records[i]) >= 0 {
			return false
		}
	}
	return true
}

func (l *Lock) leadingImported() (count int) {
	for count < len(l.Records) && l.Imported[l.Records[count]] {
		count++
	}
	return count
}

func (l *Lock) sort() {
	imported := 0
	for i, r := range l.Records {
		if l.Imported[r] {
			l.Records[imported], l.Records[i] = r, l.Records[imported]
			imported++
		}
	}
	slices.SortFunc(l.Records[:imported], compare)
	slices.SortFunc(l.Records[imported:], compare)
	l.Records = slices.Compact(l.Records)
}

// Bytes returns the lock's text, sorting its records and dropping repeats.
func (l *Lock) Bytes() []byte {
	size := len(heading) + len("revision 100\n")
	for _, r := range l.Records {
		size += len(r.Path) + len(r.Kind) + len(r.Hash) + len(r.Key) + len("\t\t\t\n")
	}
	text := make([]byte, 0, size)
	for line := range l.lines {
		text = append(text, line...)
	}
	return text
}

// BytesOr is Bytes that returns likely itself if that is the text, to save a copy.
func (l *Lock) BytesOr(likely []byte) []byte {
	rest, same := likely, true
	for line := range l.lines {
		if rest, same = bytes.CutPrefix(rest, line); !same {
			break
		}
	}
	if same && len(rest) == 0 {
		return likely
	}
	return l.Bytes()
}

// lines reuses one buffer for the records.
func (l *Lock) lines(yield func([]byte) bool) {
	if !l.IsSorted() {
		l.sort()
	}
	var line []byte
	each := func(records []Record) bool {
		return !slices.ContainsFunc(records, func(r Record) bool {
			line = r.appendLine(line[:0])
			return !yield(line)
		})
	}
	imported := l.leadingImported()
	if yield([]byte(heading)) && each(l.Records[:imported]) && yield(fmt.Appendf(nil, "revision %d\n", l.Revision)) {
		each(l.Records[imported:])
	}
}

func (r Record) appendLine(text []byte) []byte {
	path := r.Path
	if strings.ContainsAny(path, "\t\r\n\"") {
		path = strconv.Quote(path)
	}
	text = append(append(text, path...), '\t')
	text = append(append(text, r.Kind...), '\t')
	text = append(text, r.Hash...)
	if r.Key != "" {
		text = append(append(text, '\t'), r.Key...)
	}
	return append(text, '\n')
}

// Receipt returns the text of a file that lists what one import took over. Parse reads it.
func Receipt(records []Record) []byte {
	slices.SortFunc(records, compare)
	text := []byte("# What one trellis-gen import took over. Commit it; do not edit it.\n")
	for _, r := range records {
		text = r.appendLine(text)
	}
	return text
}

func compare(a, b Record) int {
	if order := strings.Compare(a.Path, b.Path); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Hash, b.Hash))
}
