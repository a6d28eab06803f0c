// Package text turns users' bytes into text, makes text safe to show on a terminal, and holds
// the small string helpers that many packages need.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An EncodingError locates the first byte that is not text.
type EncodingError struct{ Line, Col int }

func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d is not UTF-8 text", e.Line)
}

// Decode returns data as UTF-8 with LF line ends and no byte-order mark.
// Its only error is an *EncodingError.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.String(textunicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", &EncodingError{Line: 1, Col: 1}
	}
	s := strings.ReplaceAll(decoded, "\r\n", "\n")
	if !strings.Contains(s, "\n") { // lines may end in CR alone
		s = strings.ReplaceAll(s, "\r", "\n")
	}
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return s, nil
	}
	before := s[:strings.IndexFunc(s, func(r rune) bool { return r == utf8.RuneError || r == 0 })]
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return "", &EncodingError{Line: strings.Count(before, "\n") + 1, Col: utf8.RuneCountInString(lastLine) + 1}
}

// Printable escapes the characters that a terminal would obey rather than
// show. Line ends and tabs stay.
func Printable(s string) string {
	if IsPrintable(s) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if steersTerminal(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// IsPrintable reports whether Printable would leave s as it is.
func IsPrintable[T string | []byte](s T) bool {
	for i := range len(s) {
		if c := s[i]; c >= ' ' && c <= '~' || c == '\n' || !utf8.RuneStart(c) {
			continue
		}
		if r, _ := utf8.DecodeRuneInString(string(s[i:min(len(s), i+utf8.UTFMax)])); steersTerminal(r) {
			return false
		}
	}
	return true
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
}

// OneLine joins the words of s with single spaces.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Shorten cuts s to at most limit characters, ending a cut text with "…".
func Shorten(s string, limit int) string {
	if len(s) <= limit || utf8.RuneCountInString(s) <= limit {
		return s
	}
	return string([]rune(s)[:limit-1]) + "…"
}

// Count writes a number with its noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// SplitList splits s at the commas that stand outside brackets, as in
// "Bash(a, b), *.{c,h}", and drops empty parts.
func SplitList(s string) []string {
	var parts []string
	depth, start := 0, 0
	for i, r := range s + "," {
		switch {
		case r == '(' || r == '{' || r == '[':
			depth++
		case r == ')' || r == '}' || r == ']':
			depth = max(depth-1, 0)
		case (r == ',' || r == '，' || r == '\n') && depth == 0 || i == len(s):
			if part := strings.TrimSpace(s[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + utf8.RuneLen(r)
		}
	}
	return parts
}

// LineEnd returns the line end to use when adding to a file: that of its first
// line, "\r\n" or "\n".
func LineEnd[Text string | []byte](content Text) string {
	for i := range len(content) {
		if content[i] == '\n' {
			if i > 0 && content[i-1] == '\r' {
				return "\r\n"
			}
			break
		}
	}
	return "\n"
}

// WithLineEndsOf gives s, whose lines end in "\n", the line ends of a file.
func WithLineEndsOf(file []byte, s string) string {
	return strings.ReplaceAll(s, "\n", LineEnd(file))
}
