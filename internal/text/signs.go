package text

import "unicode/utf8"

// LettersAndDigits are those of ASCII.
const LettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// Signs is a set of ASCII characters, for loops that look at each character of every output.
type Signs [utf8.RuneSelf]bool

// NewSigns returns the set of the characters in members.
func NewSigns(members string) *Signs {
	var signs Signs
	for _, member := range members {
		signs[member] = true
	}
	return &signs
}

// Has reports whether r is in the set.
func (s *Signs) Has(r rune) bool { return uint32(r) < utf8.RuneSelf && s[r] }
