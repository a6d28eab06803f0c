package guard

import (
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/secret"
)

// secretIn returns the kind of credential on a line of any file, or "". Code is
// full of names such as token and key, so a value under such a name counts only
// if it looks random.
func secretIn(line string) (kind string) {
	if found := secret.Find(line); len(found) > 0 {
		return found[0].Kind
	}
	if !strings.ContainsAny(line, "=:") {
		return ""
	}
	if _, address, ok := strings.Cut(line, "://"); ok {
		authority, _, _ := strings.Cut(address, "/")
		if login, _, ok := strings.Cut(authority, "@"); ok {
			if _, password, _ := strings.Cut(login, ":"); looksRandom(password, 10) {
				return secret.InSetting("", "://"+authority)
			}
		}
	}
	name := ""
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t=:\"'`,;[]", r) }) {
		if looksRandom(word, 16) && namesCredential(name) && secret.InSetting(name, word) != "" {
			return "the value of " + name[:min(len(name), 40)]
		}
		name = word
	}
	return ""
}

// namesCredential leaves out "key" and "auth", which code uses for much else.
func namesCredential(name string) bool {
	return !shell.Among(strings.ToLower(name), "key auth") && secret.NamesSecret(name)
}

// looksRandom tells a generated value from a word, an identifier or a call: its
// characters keep changing between digits, small letters and capitals.
func looksRandom(word string, minLength int) bool {
	if len(word) < minLength || strings.ContainsAny(word, "(){}<>$.") {
		return false
	}
	const other, digit, capital, small = 0, 1, 2, 3
	digits, changes, previous := 0, 0, other
	for _, r := range word {
		class := other
		switch {
		case unicode.IsDigit(r):
			class, digits = digit, digits+1
		case unicode.IsUpper(r):
			class = capital
		case unicode.IsLower(r):
			class = small
		}
		startsWord := previous == capital && class == small // as in camelCase
		if class != previous && class != other && previous != other && !startsWord {
			changes++
		}
		previous = class
	}
	return digits >= 2 && changes*10 >= len(word)*3
}
