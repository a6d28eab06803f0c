package link

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A checker looks for the files that a source names.
type checker struct {
	*Linker
	files fs.FS
	// generated has the outputs and their folders, which need not be on disk yet.
	generated map[string]bool
	suspects  []suspect
}

// A suspect is a warning that holds unless git ignores the path.
type suspect struct {
	path    string
	warning schemas.Diagnostic
}

// DeadFiles warns of each link, import and hook script that leads to none of the
// repository's files. Those that git ignores may be on other machines, and are not dead.
func DeadFiles(
	state *build.State, out *output.Output, files fs.FS, gitIgnores func(paths []string) map[string]bool,
) (warnings schemas.Diagnostics) {
	c := &checker{Linker: New(state, nil), files: files, generated: map[string]bool{}}
	note := func(name string) {
		for ; !c.generated[name]; name = path.Dir(name) {
			c.generated[name] = true
		}
	}
	for _, file := range out.Files {
		note(file.Path)
	}
	for _, block := range out.Blocks {
		note(block.Path)
	}
	for _, merged := range out.Merges {
		note(merged.Path)
	}
	for _, item := range c.Project.Items() {
		if !strings.HasPrefix(item.Source, spec.BuiltinDir) {
			c.checkItem(item)
		}
	}
	for _, hook := range c.Project.Hooks {
		c.checkHook(hook)
	}
	var paths []string
	for _, s := range c.suspects {
		paths = append(paths, s.path)
	}
	ignored := gitIgnores(paths)
	for _, s := range c.suspects {
		if !ignored[s.path] {
			warnings.Add(s.warning)
		}
	}
	return warnings
}

func (c *checker) exists(name string) bool {
	if c.generated[name] {
		return true
	}
	_, err := fs.Stat(c.files, name)
	return err == nil
}

// holds reports whether a target is there, or will be.
func (c *checker) holds(to target) bool {
	if to.item != nil && (to.inner == "" || to.inner == "SKILL.md") {
		return true
	}
	return c.exists(to.path) || slices.ContainsFunc(c.assetsOf(to.item), func(asset spec.Asset) bool {
		return strings.HasPrefix(asset.Path+"/", to.inner+"/")
	})
}

func (c *checker) checkItem(item *spec.Item) {
	body := item.Body.Text
	for p := range c.Each(c.Audience(item)) {
		if body == "" {
			body, _ = item.Body.For(p.Name) // rendering has reported its faults
		}
	}
	c.checkText(c.read(item, ".", body), item.Source, max(1, item.Body.Line))
	for _, asset := range c.assetsOf(item) {
		if path.Ext(asset.Path) == ".md" && !isSpecimen(asset.Path) {
			found := c.readAsset(item, asset)
			c.checkText(found, path.Join(path.Dir(item.Source), asset.Path), 1)
		}
	}
}

// isSpecimen recognises a skill's file that shows a document, whose links are meant for another place.
func isSpecimen(name string) bool {
	return slices.ContainsFunc([]string{"template", "example", "sample", "assets/"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

// isGuide tells a link to more of a skill's reading from one in a document that the skill only shows,
// which leads to code or to a README, a CHANGELOG and their like.
func isGuide(typed string) bool {
	name, isMarkdown := strings.CutSuffix(path.Base(typed), ".md")
	return isMarkdown && !slices.Contains(strings.Fields("README CHANGELOG CONTRIBUTING LICENSE"), name)
}

// isGivenAsExample reports whether the text before a link's path introduces the link as an example.
func isGivenAsExample(before string) bool {
	label := strings.LastIndexByte(before, '[')
	words := strings.TrimRight(strings.ToLower(before[:max(0, label)]), " *,")
	return strings.HasSuffix(words, "example:") || strings.HasSuffix(words, "e.g.")
}

// checkText checks the paths in a text that starts on a line of a file.
func (c *checker) checkText(found scanned, file string, line int) {
	item, body, done := found.item, found.text, 0
	for i, ref := range found.refs {
		line, done = line+strings.Count(body[done:ref.start], "\n"), ref.start
		at := schemas.Position{File: file, Line: line, Col: len([]rune(behind(body, ref.start))) + 1}
		typed := unescaped(body[ref.start:ref.end])
		switch isAsset := file != item.Source; {
		case isGivenAsExample(behind(body, ref.start)), isAsset && !isGuide(typed):
		case isAsset && !isExplicit(typed) && c.holds(c.lookUp(item, path.Join(baseOf(item), typed))):
			// A model also looks in the skill's own folder.
		case ref.form == fileLink, ref.form == fileImport && !isAsset:
			c.checkPath(found, ref.form, typed, found.targets[i], at)
		}
	}
}

// isPlaceholder recognises a link that only shows a form, such as [title](url).
func isPlaceholder(typed string) bool {
	return !strings.Contains(typed, "/") && len(path.Ext(typed)) < 2 || strings.Contains(typed, "path/to/") ||
		strings.Contains(typed, "...")
}

func (c *checker) checkPath(in scanned, f form, typed string, to target, at schemas.Position) {
	if to.path == "" || isPlaceholder(typed) {
		return
	}
	what, item := "the link to ", in.item
	if f == fileImport {
		what = "the import of "
	}
	beside, rooted := c.lookUp(item, path.Join(in.base, typed)), c.lookUp(item, path.Clean(typed))
	// A client that expands a rule's import looks nowhere but beside the rule.
	onlyBeside := f == fileImport && item.Kind == spec.KindRule && !item.HasPlaces()
	if onlyBeside {
		to = beside
	}
	switch {
	case c.holds(to), beside.item == item && c.holds(beside):
	case to.fromRoot && c.holds(beside):
		if f == fileLink || item.Kind == spec.KindRule {
			c.suspects = append(c.suspects, suspect{beside.path, schemas.Warnf(at, "%s%s works only from %s, and not from other copies",
				what, typed, in.base).WithHint("write ./%s", typed)})
		}
	case !isExplicit(typed) && !onlyBeside && f == fileLink && c.holds(rooted):
	case f == fileImport && isPackage(typed) && !c.exists(strings.Split(typed, "/")[0]):
	default:
		dead := schemas.Warnf(at, "%s%s leads to no file", what, typed)
		c.suspects = append(c.suspects, suspect{to.path, c.suggest(dead, in.base, typed, to)})
	}
}

// isPackage reports whether @name could be a file of a scoped package, such as @scope/tool/index.js.
func isPackage(typed string) bool {
	return !strings.HasPrefix(typed, ".") && strings.Contains(typed, "/") && path.Ext(typed) != ".md"
}

// checkHook looks for the script that a hook starts, by itself or through an interpreter.
func (c *checker) checkHook(hook spec.Hook) {
	const root = "/project"
	line := strings.NewReplacer("${CLAUDE_PROJECT_DIR}", root, "$CLAUDE_PROJECT_DIR", root).Replace(hook.Command)
	commands, _ := shell.Parse(line, root)
	if len(commands) == 0 || commands[0].Builtin { // a line that starts with a test may expect the absence
		return
	}
	for i, word := range commands[0].Words {
		isScript := slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .ps1"), path.Ext(word.Text))
		if !isScript && (i > 0 || !strings.Contains(word.Text, "/")) {
			continue
		}
		name := path.Clean(strings.TrimPrefix(word.Text, root+"/"))
		if to := (target{path: name, fromRoot: true}); !word.Unknown && isLocal(name) && fs.ValidPath(name) &&
			strings.Contains(word.Text, "/") && !c.exists(name) {
			dead := schemas.Warnf(hook.At, "the hook runs %s, which does not exist", name)
			c.suspects = append(c.suspects, suspect{name, c.suggest(dead, ".", name, to)})
		}
		return
	}
}
