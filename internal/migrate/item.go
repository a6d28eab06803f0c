package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An item is an agent, skill, command or rule of the source: a new one, or one that the project has.
type item struct {
	kind spec.Kind
	// file is its path from the project root.
	file   string
	doc    *document
	assets []spec.Asset
	// origin is the file that it was read from, for messages.
	origin string
	// saved is its text on disk, if the project has it already.
	saved string
	// copies are the clients' files that it was made from.
	copies []*clientFile
	// loaded is a project of this item alone, as of the last load.
	loaded *spec.Project
	// valid is the version that the last load found no fault in.
	valid version
}

// A version is an item's file at one time.
type version struct {
	file, header, body string
}

func sourceFile(kind spec.Kind, place string) string {
	if kind == spec.KindSkill {
		place += "/SKILL"
	}
	return trellisdir.Name + "/" + kind.Folder() + "/" + place + ".md"
}

// load checks the item as generate will, and names its origin in the errors.
func (it *item) load() error {
	current := version{it.file, it.doc.header(), it.doc.body}
	if current == it.valid {
		return nil
	}
	project, problems := spec.Load(fstest.MapFS{it.file: {Data: []byte(it.doc.String())}})
	problems = slices.DeleteFunc(problems, func(d schemas.Diagnostic) bool { return d.Severity != schemas.Error })
	for i := range problems {
		problems[i].File = it.origin
	}
	if it.loaded = project; len(problems) == 0 && len(project.Items()) == 0 {
		problems.Add(schemas.Errorf(schemas.FileStart(it.origin), "it is not a valid %s", it.kind))
	}
	if it.valid = (version{}); len(problems) == 0 {
		it.valid = current
	}
	return problems.Err()
}

func (it *item) model() *spec.Item { return it.loaded.Items()[0] }

func (it *item) name() string { return it.model().Name }

// render returns the item as a client's copy would now be generated, or nil if
// the client would not get it as a file of its own.
func (it *item) render(config spec.Config, like *clientFile) *document {
	if it.load() != nil {
		return nil
	}
	p, dispatch := like.platform, spec.Native
	if like.target == &p.Inline {
		dispatch = spec.Inline
	}
	audience := it.model().Platforms
	it.model().Platforms = nil
	defer func() { it.model().Platforms = audience }()
	it.loaded.Config.Models, it.loaded.Config.Dispatch = config.Models, map[string]spec.Dispatch{p.Name: dispatch}
	output, problems := generators.Render(it.loaded, []*platforms.Platform{p}, nil)
	i := slices.IndexFunc(output.Files, func(file *generators.File) bool { return file.Item != nil })
	if i < 0 || problems.HasErrors() || strings.HasPrefix(output.Files[i].Path, prompt.PointedRulesDir) {
		return nil
	}
	content, _ := output.Files[i].Bytes() // what fails here fails generate, which says why
	page, _ := parseNative(it.kind, like.target, output.Files[i].Path, content)
	return page
}

// keepNative adds overrides for whatever a client's copy has that rendering
// does not give back. It returns the keys that the client gets anew.
func (it *item) keepNative(config spec.Config, f *clientFile) (gained []string) {
	rendered := it.render(config, f)
	if rendered == nil {
		return nil
	}
	for _, e := range f.page.entries {
		if !it.reproduces(f, rendered, e) {
			it.doc.override(f.platform.Name, e.key, e.value)
		}
	}
	for _, e := range rendered.entries {
		constant := slices.IndexFunc(f.target.Fields, func(field platforms.Field) bool {
			return field.Key == e.key && field.Value != nil && field.When == nil && field.Without == nil
		})
		switch {
		case f.page.has(e.key) || e.key == "name" || e.key == "description" || e.value == "inherit":
		case constant >= 0 && f.target.As == "": // the client's file does without this fixed field, so keep it out
			it.doc.override(f.platform.Name, e.key, nil)
		case constant < 0 && it.kind != spec.KindRule:
			gained = append(gained, e.key)
		}
	}
	return gained
}

// reproduces reports whether a rendering says what an entry of a client's copy does.
func (it *item) reproduces(f *clientFile, rendered *document, e entry) bool {
	have, from := rendered.get(e.key), ""
	if field := fieldFor(f.target, e.key); field != nil {
		from = field.Source()
	}
	switch {
	case isEmpty(e.value) && from != "tools", from == "model" && e.value == "inherit" && have == nil:
		return true
	case from == "body":
		return it.kind != spec.KindCommand || sameText(rendered.body, f.page.body)
	case from == "paths":
		return len(it.loaded.Rules[0].Paths) > 0 || sameWords(have, e.value)
	case from == "tools" || from == "disallowedTools":
		return have != nil && sameWords(have, e.value) || have == nil && slices.Equal(words(e.value), []string{"*"})
	case from == "description":
		return slices.Equal(strings.Fields(fmt.Sprint(have)), strings.Fields(fmt.Sprint(e.value)))
	}
	return reflect.DeepEqual(have, e.value)
}

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

func sameWords(a, b any) bool { return slices.Equal(sortedSet(words(a)), sortedSet(words(b))) }

func sortedSet(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// agrees reports whether another copy differs only in header fields, so that
// one source file can replace both.
func (it *item) agrees(config spec.Config, other *item) bool {
	f := other.copies[0]
	switch it.kind {
	case spec.KindSkill:
		clash := func(e entry) bool { return it.doc.has(e.key) && !reflect.DeepEqual(it.doc.get(e.key), e.value) }
		if slices.ContainsFunc(other.doc.entries, clash) || !slices.EqualFunc(it.assets, other.assets, sameAsset) {
			return false
		}
	case spec.KindRule:
		if scope(it.loaded.Rules[0]) != scope(other.loaded.Rules[0]) {
			return false
		}
	}
	if sameText(it.doc.body, other.doc.body) || sameText(it.doc.body, f.page.body) {
		return true
	}
	rendered := it.render(config, f)
	return rendered != nil && sameText(rendered.body, f.page.body)
}

func sameAsset(a, b spec.Asset) bool { return a.Path == b.Path && bytes.Equal(a.Content, b.Content) }

func scope(rule *spec.Rule) string {
	var globs []string
	for _, glob := range rule.Paths {
		globs = append(globs, match.ExpandBraces(match.RootedGlob(glob))...)
	}
	return string(rule.Activation) + " " + strings.Join(sortedSet(globs), ",")
}

// secretKind names a credential that the item holds, with its file, or is "".
func (it *item) secretKind() string {
	kind := cmp.Or(secretIn(it.doc.header()), secretIn(it.doc.body))
	for _, e := range it.doc.entries {
		kind = cmp.Or(kind, secretSetting("", e.value, false))
	}
	for _, f := range it.copies {
		for _, e := range f.page.entries {
			kind = cmp.Or(kind, secretIn(fmt.Sprint(e.value)), secretSetting("", e.value, false))
		}
	}
	for _, asset := range it.assets {
		found := secretIn(string(asset.Content))
		if path.Base(asset.Path) == ".env" {
			found = "file of private settings"
		}
		if kind == "" && found != "" {
			kind = found + ", in " + asset.Path
		}
	}
	return kind
}

func secretIn(text string) string {
	if found := secret.Find(text); found != nil {
		return found[0].Kind
	}
	return ""
}

// secretSetting looks into the variables and headers of servers that an agent brings.
func secretSetting(key string, value any, isSetting bool) (kind string) {
	switch value := value.(type) {
	case string:
		if isSetting && !strings.ContainsAny(value, "${") {
			return secret.InSetting(key, value)
		}
	case []any:
		for _, element := range value {
			kind = cmp.Or(kind, secretSetting("", element, key == "args"))
		}
	case spec.Fields:
		for _, field := range value {
			isEnv := strings.HasPrefix(key, "env") && key != "env_http_headers"
			holdsSettings := isEnv || key == "headers" || key == "http_headers"
			kind = cmp.Or(kind, secretSetting(field.Key, field.Value, holdsSettings || field.Key == "url"))
		}
	}
	return kind
}
