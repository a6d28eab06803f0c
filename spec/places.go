package spec

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// HasPlaces reports whether the source records files that the team wrote for
// the item. Such an item keeps its name as written.
func (i *Item) HasPlaces() bool { return len(i.Places) > 0 }

// readPlaces reads `places`. Typed is the header before it was put in the schema's spelling.
func (r *itemReader) readPlaces(typed *yaml.Node) {
	places, _ := r.takeList("places")
	for i, place := range places {
		if place = path.Clean(strings.ReplaceAll(place, `\`, "/")); !fs.ValidPath(place) {
			r.problems.Add(schemas.Errorf(r.item.Header.At("places", strconv.Itoa(i)), "places: %q is outside the project", places[i]))
		} else if !slices.Contains(r.item.Places, place) {
			r.item.Places = append(r.item.Places, place)
		}
	}
	if r.item.HasPlaces() && !r.problems.HasErrors() {
		fields, _ := ValueOf(typed).(Fields)
		r.item.Typed = slices.DeleteFunc(fields, func(field Field) bool {
			return slices.Contains([]string{"places", "platforms", "overrides"}, strings.ToLower(field.Key))
		})
	}
}

// keepName takes the name of an item that has places as it is written. A skill's
// is its folder's, since its header may say otherwise.
func (r *itemReader) keepName(namespace, fileName, typed string) {
	if r.kind == KindSkill {
		typed = fileName
	}
	// An agent's file is named after the slug, so its name may hold any sign.
	leavesFolder := r.kind != KindAgent && (strings.ContainsAny(typed, `/\`) || !fs.ValidPath(namespace+typed))
	if Slug(r.kind, typed) == "" || len(typed) > MaxNameBytes || leavesFolder || strings.ContainsFunc(typed, unicode.IsControl) {
		r.problems.Add(schemas.Errorf(r.item.Header.At("name"), "%q cannot be a name", typed).
			WithHint("use letters, digits and hyphens"))
		return
	}
	r.item.Name = namespace + typed
}

// IsPortable reports whether a name has only letters, digits, dots, hyphens and underscores.
func IsPortable(name string) bool { return Slug(KindAgent, name) == strings.ToLower(name) }
