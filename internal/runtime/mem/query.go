package mem

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Query is words that must all occur in one turn, in any letter case.
type Query struct {
	words []word
	// needsLowering is set if a word has a non-ASCII letter with an upper and a lower case.
	// Each text must then be copied in lower case to be searched.
	needsLowering bool
}

// A word is looked for by its rarest byte, which the processor finds fast.
type word struct {
	lower  []byte
	rarest int
}

// ParseQuery splits a query at white space.
func ParseQuery(query string) Query {
	const commonFirst = "etaoinsrlcdhupmfgybwvkxjqz"
	var q Query
	for lower := range strings.FieldsSeq(strings.ToLower(query)) {
		rarest, rarity := 0, -1
		for i := range len(lower) {
			rank := strings.IndexByte(commonFirst, lower[i])
			if rank < 0 {
				rank = len(commonFirst) / 2
			}
			if rank >= rarity {
				rarest, rarity = i, rank
			}
		}
		q.words = append(q.words, word{[]byte(lower), rarest})
		hasCases := func(r rune) bool { return r > unicode.MaxASCII && unicode.SimpleFold(r) != r }
		q.needsLowering = q.needsLowering || strings.ContainsFunc(lower, hasCases)
	}
	return q
}

// Empty reports whether the query has no words.
func (q Query) Empty() bool { return len(q.words) == 0 }

// matches reports whether a turn holds every word. Every turn matches an
// empty query.
func (q Query) matches(said []byte) bool { return q.index(said) >= 0 }

// index returns where the first word occurs in a turn that matches, else -1.
func (q Query) index(said []byte) int {
	searched := said
	if q.needsLowering {
		searched = bytes.ToLower(said)
	}
	at := 0
	for i := len(q.words) - 1; i >= 0 && at >= 0; i-- {
		at = q.words[i].index(searched)
	}
	if q.needsLowering && at > 0 { // a letter's cases may differ in length
		rest := said
		for range utf8.RuneCount(searched[:at]) {
			_, size := utf8.DecodeRune(rest)
			rest = rest[size:]
		}
		at = len(said) - len(rest)
	}
	return at
}

func (w word) index(said []byte) int {
	lower := w.lower[w.rarest]
	at := w.indexBy(lower, said)
	if lower < 'a' || lower > 'z' {
		return at
	}
	if at >= 0 {
		said = said[:at+len(w.lower)]
	}
	if earlier := w.indexBy(lower-'a'+'A', said); earlier >= 0 {
		return earlier
	}
	return at
}

// indexBy finds the word among the places where its rarest byte is spelled b.
func (w word) indexBy(b byte, said []byte) int {
	for at := 0; at+len(w.lower) <= len(said); at++ {
		next := bytes.IndexByte(said[at+w.rarest:], b)
		if at += next; next < 0 || at+len(w.lower) > len(said) {
			break
		}
		if said[at]|0x20 == w.lower[0]|0x20 && bytes.EqualFold(said[at:at+len(w.lower)], w.lower) {
			return at
		}
	}
	return -1
}

// around returns at most limit characters of a turn, near its match.
func (q Query) around(said []byte, limit int) string {
	if utf8.RuneCount(said) <= limit {
		return string(said)
	}
	start := min(runesBack(said, max(q.index(said), 0), limit/4), runesBack(said, len(said), limit-1))
	excerpt := string(said[start:min(len(said), start+(limit+1)*utf8.UTFMax)])
	if start > 0 {
		excerpt = "…" + excerpt
	}
	return text.Shorten(excerpt, limit)
}

// runesBack returns the offset that lies n characters before another.
func runesBack(said []byte, offset, n int) int {
	for range n {
		_, size := utf8.DecodeLastRune(said[:offset])
		offset -= size
	}
	return offset
}
