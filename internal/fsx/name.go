package fsx

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

// MaxNameBytes leaves a name room for a prefix and a suffix on any file system.
const MaxNameBytes = 120

// CheckName says why a name that a user chose cannot be one file or folder on
// every system, if it cannot.
func CheckName(name string) error {
	var why string
	switch {
	case name == "":
		why = "is empty"
	case len(name) > MaxNameBytes:
		why = fmt.Sprintf("is longer than %d bytes", MaxNameBytes)
	case strings.ContainsAny(name, `/\:*?"<>|`) || strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name):
		why = `may not hold / \ : * ? " < > | or control characters`
	case strings.ContainsAny(name[:1], ".- ") || strings.ContainsAny(name[len(name)-1:], ". "):
		why = "may not begin with a dot, hyphen or space, or end with a dot or space"
	case !filepath.IsLocal(name):
		why = "is reserved by the system"
	default:
		return nil
	}
	return fmt.Errorf("name %q %s", text.Shorten(name, 60), why)
}
