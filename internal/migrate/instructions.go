package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An instruction is one always-on text, with the files that hold it.
type instruction struct {
	candidate
	// in is the folder that it is for. Nil is the root.
	in    *folder
	text  string
	files []instructionFile
	// places are the files in which rulesync wrote it, and where we now do.
	places []string
	// readers are the clients that load it. For a text with no files, nil is all.
	readers []string
}

// An instructionFile is a file of the team's, in which our block will surround the text.
type instructionFile struct {
	view.Text
	at block.Span
}

// folder returns the path of the folder that the text is for.
func (next *instruction) folder() string {
	if next.in == nil {
		return ""
	}
	return next.in.path
}

// gatherInstructions reads each file that is some client's instructions in a folder.
func (im *importer) gatherInstructions(f *folder) {
	first := len(im.texts)
	if f.path == "" {
		first = 0 // rulesync's texts are the root's too
	}
	var files []view.Text
	readers := map[string][]string{}
	for _, client := range f.clients {
		for _, file := range client.Instructions {
			im.seen[file.Path], im.seen[file.Real] = true, true
			if readers[file.Real] == nil && (!file.Imported || im.isSharedFile(f, file.Real)) {
				files = append(files, file)
			} else if readers[file.Real] == nil {
				continue
			}
			readers[file.Real] = append(readers[file.Real], client.Platform.Name)
		}
	}
	for _, file := range files {
		if (im.includes(file.Path) || im.includes(file.Real)) && !im.rulesync.takesInstructions(file) {
			im.gatherInstruction(f, file, readers[file.Real])
		}
	}
	// The file that most clients read has the main text.
	isMain := func(next *instruction) bool {
		return slices.ContainsFunc(next.files, func(file instructionFile) bool { return im.isSharedFile(f, file.Real) })
	}
	if i := first + slices.IndexFunc(im.texts[first:], isMain); i > first && im.texts[first].files != nil {
		main := im.texts[i]
		im.texts = slices.Insert(slices.Delete(im.texts, i, i+1), first, main)
	}
}

func (im *importer) isSharedFile(f *folder, file string) bool {
	return slices.ContainsFunc(im.reader.PlatformsIn(f.path), func(p *platforms.Platform) bool {
		return p.Instructions.Shares != "" && im.resolved(p.Instructions.Shares) == file
	})
}

func (im *importer) gatherInstruction(f *folder, file view.Text, readers []string) {
	own, others := teamText(file.Content, im.owns(file.Real, lock.Block))
	body := trimmed(withoutMarkers(strings.ReplaceAll(file.Content[own.Start:own.End], "\r\n", "\n")))
	onlyImports := !slices.ContainsFunc(strings.Fields(body), func(word string) bool { return word[0] != '@' })
	for _, other := range others {
		im.Skip(file.Real, other)
	}
	if onlyImports || im.importedBefore(file, body) {
		return
	}
	if objection := im.instructionObjection(f, file, body); objection != "" {
		im.Skip(file.Path, objection)
		return
	}
	i := slices.IndexFunc(im.texts, func(known *instruction) bool { return known.in == f && known.text == body })
	if i < 0 {
		i, im.texts = len(im.texts), append(im.texts, &instruction{candidate: candidate{path: file.Real}, in: f, text: body})
	}
	im.texts[i].files = append(im.texts[i].files, instructionFile{file, own})
	im.texts[i].readers = text.AppendNew(im.texts[i].readers, readers...)
	im.use(readers...)
}

func (im *importer) instructionObjection(f *folder, file view.Text, body string) string {
	isInstructions := func(p *platforms.Platform) bool { return slices.Contains(p.InstructionFiles(), file.Real) }
	_, brokenBlock := block.Find(file.Real, []byte(file.Content))
	switch {
	case !utf8.ValidString(file.Content) || strings.ContainsRune(file.Content, 0):
		return "it is not UTF-8 text"
	case brokenBlock != nil:
		return Reason(brokenBlock)
	case file.Real != file.Path && !im.atHome && !slices.ContainsFunc(im.reader.PlatformsIn(f.path), isInstructions):
		return "it is a link to " + file.Real + ", which may have other uses"
	case secretIn(body) != "":
		return fmt.Sprintf("it holds a secret (%s)", secretIn(body))
	}
	return cmp.Or(im.objection(withinFolder(f.path, file.File)), im.generatedObjection(body))
}

func (im *importer) draftInstructions() {
	hasMain := map[string]bool{} // by folder
	for _, rule := range im.source().Rules {
		if rule.Kind == spec.KindInstructions && IsOwnSource(rule.Source) {
			hasMain[rule.Folder] = true
		}
	}
	for _, next := range im.texts {
		if next.left {
			continue
		}
		d := &document.Document{Body: next.text}
		audience := im.audience(func(name string) bool {
			inherits := next.readers == nil || next.files != nil && !hasMain[next.folder()] && !next.in.hasInstructions(name, next.text)
			return (inherits || slices.Contains(next.readers, name)) && !slices.Contains(next.without, name)
		})
		if hasMain[next.folder()] = true; audience != nil {
			d.Set("platforms", document.List(audience))
		}
		places := slices.Clone(next.places)
		for _, file := range next.files {
			places = append(places, im.placeOf(file.File))
			im.mark(file, block.Text(file.Real, []string{next.text}))
		}
		if places != nil {
			d.Set("places", document.List(places))
		}
		file := sourceDir(next.folder()) + "/instructions.md"
		for n := 1; im.isTaken(file); n++ {
			label := strings.TrimSuffix(fmt.Sprintf("%s-%d", cmp.Or(cmp.Or(next.readers...), "more"), n), "-1")
			file = sourceDir(next.folder()) + "/instructions." + label + ".md"
		}
		im.drafted[strings.ToLower(file)] = &next.candidate
		im.Imported[string(spec.KindInstructions)]++
		im.Write(file, []byte(d.String()), false)
		im.keepPrivate(file, places...)
	}
}

// hasInstructions reports whether a client has instructions of its own, or this very text as a rule.
func (f *folder) hasInstructions(name, text string) bool {
	i := slices.IndexFunc(f.clients, func(client *view.View) bool { return client.Platform.Name == name })
	if i < 0 {
		return false
	}
	hasText := func(file view.Text) bool { return strings.TrimSpace(file.Content) != "" }
	return slices.ContainsFunc(f.clients[i].Instructions, hasText) ||
		slices.ContainsFunc(f.clients[i].Items, func(it *view.Item) bool { return it.IsAlwaysOn() && sameText(it.Page.Body, text) })
}

// mark plans the file with our block in the place of the team's text. If it has
// our block already, the text leaves its place, and generating adds it there.
func (im *importer) mark(file instructionFile, ours string) {
	content := []byte(file.Content)
	if im.owns(file.Real, lock.Block) {
		im.Write(file.Real, slices.Concat(content[:file.at.Start], content[file.at.End:]), false)
		return
	}
	if strings.Contains(file.Content, ourMarker) { // a block that no lock lists
		im.Force(file.Real)
	}
	im.Write(file.Real, block.Put(content, file.at, ours), false)
}
