package spec

import (
	"path"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// readName takes the item's name from its header, or else from its file, and
// makes it safe as a file name on every system.
func (r *itemReader) readName() {
	at := r.item.Header.At("name")
	namespace, fileName := path.Split(r.name)
	typed := strings.TrimSpace(r.takeText("name"))
	if typed == "" {
		typed = fileName
	}
	if r.item.HasPlaces() {
		r.keepName(namespace, fileName, typed)
		return
	}
	if r.kind == KindCommand && strings.Contains(typed, ":") {
		namespace, typed = path.Split(strings.ReplaceAll(typed, ":", "/"))
	}
	name := Slug(r.kind, typed)
	switch {
	case name == "" || strings.Contains(typed, "..") || strings.ContainsAny(typed, `/\`) && !strings.Contains(typed, " "):
		r.problems.Add(schemas.Errorf(at, "%q cannot be a name", typed).WithHint("use letters, digits and hyphens"))
	case len(name) > MaxNameBytes || r.kind == KindSkill && len([]rune(name)) > MaxSkillName:
		r.problems.Add(schemas.Errorf(at, "the name is too long").
			WithHint("a skill's may have %d characters, any other %d bytes", MaxSkillName, MaxNameBytes))
	case name != strings.ToLower(typed):
		r.problems.Add(schemas.Warnf(at, "%q is not a plain name, so clients know this %s as %q", typed, r.kind, name))
	case r.item.Platforms != nil && strings.HasPrefix(Slug(KindRule, fileName), name+"."):
		// one platform's version, as in review.codex.md
	case name != Slug(r.kind, fileName):
		r.problems.Add(
			schemas.Warnf(at, "the name %q differs from %q in the path; clients know this %s as %q", name, fileName, r.kind, name),
		)
	}
	for folder := range strings.SplitSeq(namespace, "/") {
		if slug := Slug(r.kind, folder); slug != "" {
			r.item.Name += slug + "/"
		}
	}
	r.item.Name += name
}

// MaxNameBytes leaves room for an extension within a file name.
const MaxNameBytes = 200

// MaxSkillName is the most characters that Agent Skills allows.
const MaxSkillName = 64

// Slug is a name in lower case, with a hyphen for each run of other signs.
// Dots and underscores stay, except in a skill's name, where Agent Skills
// forbids them.
func Slug(kind Kind, name string) string {
	if isPlainSlug(name) {
		return name
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && (kind == KindSkill || r != '.' && r != '_')
	})
	return strings.Trim(strings.Join(words, "-"), ".-")
}

// isPlainSlug is true of nearly every name, and quick.
func isPlainSlug(name string) bool {
	for i := range len(name) {
		c := name[i]
		isJoint := c == '-' && i > 0 && i < len(name)-1 && name[i-1] != '-'
		if !isJoint && (c < 'a' || c > 'z') && (c < '0' || c > '9') {
			return false
		}
	}
	return true
}
