// Package envref finds the ${NAME} references to environment variables in an
// MCP server's settings.
package envref

import (
	"regexp"
	"strings"
	"sync"
)

// A Reference is ${NAME} or ${NAME:-default} in a server's text. Generating
// translates it and never looks the variable up.
type Reference struct {
	Name       string
	Default    string
	HasDefault bool
}

func (r Reference) String() string {
	if r.HasDefault {
		return "${" + r.Name + ":-" + r.Default + "}"
	}
	return "${" + r.Name + "}"
}

var referencePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[A-Za-z_]\w*(:-[^{}]*)?\}`) })

// Replace returns text with each reference replaced, in one pass.
func Replace(text string, replace func(Reference) string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return referencePattern().ReplaceAllStringFunc(text, func(match string) string {
		var r Reference
		r.Name, r.Default, r.HasDefault = strings.Cut(match[2:len(match)-1], ":-")
		return replace(r)
	})
}

// Find lists the references in text, and returns the text without them.
func Find(text string) (references []Reference, literal string) {
	literal = Replace(text, func(r Reference) string {
		references = append(references, r)
		return ""
	})
	return references, literal
}
