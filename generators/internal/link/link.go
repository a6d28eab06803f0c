// Package link makes the references in an item's text point at the same thing from
// every copy: links, imports, a skill's own folder and the names of commands. It
// reports what it cannot respell, and changes no other text.
package link

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Copy is a file that holds an item's text.
type Copy struct {
	Path string
	// For are the platforms that it is written for.
	For []string
	// Kept is true for one of the item's places, whose text stays as the team wrote it.
	Kept bool
	// Importers are the platforms that expand an @path in it.
	Importers place.Set
	// AlwaysOn is true if its readers load it at the start.
	AlwaysOn bool
	// Called is a command's name there, with a slash after each namespace that it keeps.
	Called string
}

// A Linker respells the references of one render.
type Linker struct {
	*build.State
	locate func(*spec.Item) []Copy

	copies map[*spec.Item][]Copy
	byPath map[string][]*spec.Item
	assets map[*spec.Item][]spec.Asset
	// last is the latest text. An item's copies are written in a row, so it is scanned once.
	last scanned
}

type scanned struct {
	item    *spec.Item
	base    string
	text    string
	refs    []reference
	targets []target
}

// New returns a linker. Locate lists the files that an item has to itself; it is
// called only for items that some text refers to.
func New(state *build.State, locate func(*spec.Item) []Copy) *Linker {
	return &Linker{State: state, locate: locate, copies: map[*spec.Item][]Copy{}}
}

func (l *Linker) copiesOf(item *spec.Item) []Copy {
	if _, known := l.copies[item]; !known {
		l.copies[item] = l.locate(item)
	}
	return l.copies[item]
}

// read scans a text whose paths start in a sub-folder of the item's own, and resolves them.
func (l *Linker) read(item *spec.Item, folder, body string) scanned {
	s := scanned{item: item, text: body, refs: scan(item.Kind, body)}
	if s.refs == nil {
		return s
	}
	s.base, s.targets = path.Join(baseOf(item), folder), make([]target, len(s.refs))
	if s.base == "." && l.Project.Config.Personal { // a person's instructions lie among the other items
		s.base = homeFolder
	}
	for i, ref := range s.refs {
		if ref.form == fileLink || ref.form == fileImport || ref.form == mention {
			s.targets[i] = l.resolve(item, s.base, ref.form, body[ref.start:ref.end])
		}
	}
	return s
}

// MayChange reports whether an item's text holds any reference.
func (l *Linker) MayChange(item *spec.Item, body string) bool {
	if l.last.item != item || l.last.text != body {
		l.last = l.read(item, ".", body)
	}
	return l.last.refs != nil
}

// Text returns an item's text as one copy must have it.
func (l *Linker) Text(item *spec.Item, body string, in Copy) string {
	if !l.MayChange(item, body) {
		return body
	}
	s := &speller{Linker: l, item: item, in: in, folder: path.Dir(in.Path), readers: l.setOf(in.For)}
	var out strings.Builder
	done := 0
	for i, ref := range l.last.refs {
		if spelled := s.spell(body, ref, l.last.targets[i]); spelled != body[ref.start:ref.end] {
			out.WriteString(body[done:ref.start])
			out.WriteString(spelled)
			done = ref.end
		}
	}
	if done == 0 {
		return body
	}
	return out.String() + body[done:]
}

// readAsset finds the references in a Markdown file beside a skill. One that is larger than any
// source text is data, and has none.
func (l *Linker) readAsset(skill *spec.Item, asset spec.Asset) scanned {
	var content string
	if asset.Content.Size() <= trellisdir.MaxTextBytes {
		content, _ = fsx.ReadText(asset.Content) // copying it reports what cannot be read
	}
	return l.read(skill, path.Dir(asset.Path), content)
}

// CheckAssets reports the files of a skill that would need respelling in a copy, since they keep their bytes.
func (l *Linker) CheckAssets(skill *spec.Skill) {
	for _, asset := range skill.Assets {
		if path.Ext(asset.Path) != ".md" {
			continue
		}
		found := l.readAsset(&skill.Item, asset)
		if found.refs == nil {
			continue
		}
		for _, in := range l.copiesOf(&skill.Item) {
			s := &speller{Linker: l, item: &skill.Item, in: in, folder: path.Dir(path.Join(path.Dir(in.Path), asset.Path))}
			s.readers = l.setOf(in.For)
			for i, ref := range found.refs {
				if typed := found.text[ref.start:ref.end]; !in.Kept && s.path(typed, ref, found.targets[i]) != typed {
					s.lose(s.readers, "move that line to SKILL.md, or name a path that is the same for every client",
						"%s is copied as it is, so its %s leads nowhere", asset.Path, typed)
					break
				}
			}
		}
	}
}

func (l *Linker) setOf(names []string) place.Set {
	return l.Where(func(p *platforms.Platform) bool { return slices.Contains(names, p.Name) })
}

// A speller writes the references of one copy.
type speller struct {
	*Linker
	item    *spec.Item
	in      Copy
	folder  string
	readers place.Set
}

func (s *speller) lose(affected place.Set, fix, format string, args ...any) {
	for p := range s.Each(affected) {
		s.Advise(loss.Lost, s.item, p, fix, format, args...)
	}
}

func (s *speller) spell(body string, ref reference, to target) string {
	typed := body[ref.start:ref.end]
	switch ref.form {
	case call:
		return s.call(typed)
	case variable:
		return s.variable(typed, strings.HasSuffix(body[:ref.start], "]("))
	case shellStart, shellEnd, shellFence:
		return s.shell(typed, ref)
	}
	if s.in.Kept {
		return typed
	}
	if ref.form == fileImport && (s.item.Kind == spec.KindRule || s.item.Kind == spec.KindInstructions) {
		s.deliver(typed, to)
		// An import is read from its file's folder, wherever the source's starts.
		to.fromRoot = to.fromRoot && (s.readers&s.in.Importers == 0 || !s.item.HasPlaces())
	}
	return s.path(typed, ref, to)
}

// deliver leaves an import to our hook, for the readers that do not expand it.
func (s *speller) deliver(typed string, to target) {
	for p := range s.Each(s.readers &^ s.in.Importers) {
		switch {
		case slices.Contains(p.InstructionFiles(), to.path), s.isAlwaysOn(to.item, p): // the client has it already
		case s.in.AlwaysOn && to.path != "" && !s.Project.Config.Personal && p.Hooks.GivesContext(spec.SessionStart):
			s.Output.Imports[p.Name] = text.AppendNew(s.Output.Imports[p.Name], s.filesOf(to)[0])
			s.Note(loss.Changed, s.item, p, "our hook sends the file of @%s at the start of a session", typed)
		default:
			s.lose(s.Only(p), "to send it with the rule, include it from a .md.tmpl source",
				"the client does not expand @%s, so the model has to open that file", typed)
		}
	}
}

func (l *Linker) isAlwaysOn(item *spec.Item, p *platforms.Platform) bool {
	return item != nil && item.Targets(p.Name) && slices.ContainsFunc(l.Project.Rules, func(rule *spec.Rule) bool {
		return &rule.Item == item && rule.Activation == spec.Always
	})
}

// path spells a link, an import or a mention. One that already leads to its target keeps its bytes.
func (s *speller) path(typed string, ref reference, to target) string {
	if to.path == "" || ref.fenced && (to.item == nil || to.item.Kind != spec.KindSkill) {
		return typed
	}
	from := s.folder
	if to.fromRoot && s.Project.Config.Personal {
		return typed // the root is that of whichever repository is open
	} else if to.fromRoot {
		from = "."
	}
	files := s.filesOf(to)
	if slices.Contains(files, path.Join(from, unescaped(typed))) {
		return typed
	}
	relative, _ := filepath.Rel(s.Repo.OnDisk(from), s.Repo.OnDisk(files[0])) // both start at one root
	// In a home, a model is told where a skill lies, but not where other texts do.
	if s.Project.Config.Personal && (relative == "" || s.item.Kind != spec.KindSkill && s.readers&s.in.Importers == 0) {
		relative = s.Repo.Mention(files[0])
	}
	spelled := strings.NewReplacer(" ", "%20", "#", "%23").Replace(filepath.ToSlash(relative))
	if strings.HasSuffix(typed, "/") {
		spelled += "/"
	}
	return spelled
}

// filesOf lists the paths that a target has after generating, the best for this copy first.
func (s *speller) filesOf(to target) (files []string) {
	if to.item == nil {
		return []string{to.path}
	}
	if to.item == s.item {
		files = append(files, path.Join(ownPath(to.item, s.in.Path), to.inner))
	}
	for _, ownFirst := range []bool{true, false} {
		for _, other := range s.copiesOf(to.item) {
			if isOwn := s.setOf(other.For)&s.readers != 0; isOwn == ownFirst {
				files = append(files, path.Join(ownPath(to.item, other.Path), to.inner))
			}
		}
	}
	if files == nil && strings.HasPrefix(to.item.Source, trellisdir.Name+"/") {
		return []string{path.Join(ownPath(to.item, to.item.Source), to.inner)}
	}
	if files == nil {
		return []string{to.path}
	}
	return files
}

// call spells a command as the copy's readers know it, if they agree.
func (s *speller) call(typed string) string {
	var names, sigils []string
	known := map[*platforms.Platform]string{}
	for p := range s.Each(s.readers) {
		command := s.commandNamed(typed[1:], p.Name)
		if command == nil {
			continue
		}
		for _, other := range s.copiesOf(command) {
			if slices.Contains(other.For, p.Name) {
				sigil, name := p.Command.Call(other.Called)
				names, sigils, known[p] = text.AppendNew(names, name), text.AppendNew(sigils, sigil), sigil+name
			}
		}
	}
	switch {
	case s.in.Kept || len(names) != 1:
	case len(sigils) == 1:
		return sigils[0] + names[0]
	default:
		return "/" + names[0]
	}
	for p := range s.Each(s.readers) {
		if known[p] != "" && known[p] != typed {
			s.lose(s.Only(p), "a command with no namespace has one name everywhere",
				"%s says %s, which the client knows as %s", s.in.Path, typed, known[p])
		}
	}
	return typed
}

// literalReaders are the readers that take the source's placeholders for plain text.
func (s *speller) literalReaders() place.Set {
	return s.readers & s.Where(func(p *platforms.Platform) bool { return !p.Arguments.Verbatim })
}

func (s *speller) variable(typed string, inLink bool) string {
	switch literal := s.literalReaders(); {
	case literal == 0:
	case typed != SkillFolder || s.item.Kind != spec.KindSkill:
		s.lose(literal, "write the value out, or limit it with `platforms`", "the client does not fill in %s", typed)
	case s.in.Kept:
		s.lose(literal, "write "+s.Repo.Mention(s.folder)+" instead, or delete `places`", "the client does not fill in %s", typed)
	case inLink:
		return "."
	default:
		return s.Repo.OnDisk(s.folder)
	}
	return typed
}

// shell asks the model to run a skill's command, unless a reader of the copy runs it beforehand.
func (s *speller) shell(typed string, ref reference) string {
	const fix = "ask for the command in words"
	literal := s.literalReaders()
	if s.in.Kept || ref.fenced || literal != s.readers {
		s.lose(literal, fix, "the client takes a skill's !`command` for text, and does not run it")
		return typed
	}
	s.lose(literal, fix, "the client does not run a skill's !`command` beforehand, so the model is asked to")
	opening, closing, _ := strings.Cut(prompt.ShellInWords, "{command}")
	switch ref.form {
	case shellStart:
		return opening
	case shellEnd:
		return closing
	default:
		return prompt.ScriptInWords
	}
}
