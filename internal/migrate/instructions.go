package migrate

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

const instructionsFile = trellisdir.Name + "/instructions.md"

// An instruction is one always-on text, with the files that hold it.
type instruction struct {
	text   string
	files  []string
	owners []string // the platforms that these files are written for
}

// ownInstructions lists the files that are written for a platform, as opposed
// to other clients' files that it also reads.
func (m *migrator) ownInstructions(p *platforms.Platform) []string {
	files := []string{p.Instructions.File, p.Instructions.Private}
	for _, also := range p.Instructions.AlsoReads {
		if !slices.ContainsFunc(m.all, func(other *platforms.Platform) bool { return other.Instructions.File == also }) {
			files = append(files, also)
		}
	}
	return slices.DeleteFunc(append(files, p.Import.Instructions...), func(file string) bool { return file == "" })
}

// isShared reports whether a file is the one that most clients read.
func (m *migrator) isShared(file string) bool {
	return slices.ContainsFunc(m.all, func(p *platforms.Platform) bool { return p.Instructions.Shares == file })
}

// findInstructions reads a client's always-on files.
func (m *migrator) findInstructions(p *platforms.Platform) {
	for _, file := range m.ownInstructions(p) {
		if !m.exists(file) || !m.inScope(file) || m.seen[file] {
			continue
		}
		m.seen[file] = true
		text, err := m.handWritten(file)
		if err != nil {
			m.skipFor(file, err)
			continue
		}
		if text != "" && m.isPersonal(file) {
			continue
		}
		if text = m.withoutImport(p, file, m.withoutRulesync(text)); text != "" {
			m.addInstruction(text, file, p.Name)
		}
		if text != "" || !m.owns(file, lock.Block) {
			m.use(p)
			m.adopt(m.resolved(file))
		}
	}
}

// handWritten returns the team's text in an instruction file. A block that
// this project has no record of is the team's too.
func (m *migrator) handWritten(file string) (string, error) {
	target := m.resolved(file)
	if !slices.ContainsFunc(m.all, func(p *platforms.Platform) bool { return slices.Contains(m.ownInstructions(p), target) }) {
		return "", fmt.Errorf("it is a link to %s, which has other uses", target)
	}
	if m.edited[target] {
		return "", fmt.Errorf("its generated block was edited; `trellis-gen import %s` keeps the edit", file)
	}
	data, err := fsx.ReadFile(m.tree, file, trellisdir.MaxTextBytes)
	if err == nil && m.owns(file, lock.Block) {
		data, err = block.Remove(file, data)
	}
	if err != nil {
		return "", err
	}
	source, problems := schemas.DecodeText(file, data)
	if kind := secretIn(source); kind != "" {
		return "", fmt.Errorf("it holds a secret (%s)", kind)
	}
	return trimmed(withoutMarkers(source)), problems.Err()
}

func isMarker(line string) bool {
	return strings.HasPrefix(line, "<!-- trellis-gen:begin") || strings.HasPrefix(line, "<!-- trellis-gen:end")
}

func withoutMarkers(text string) string { return withoutLines(text, isMarker) }

// trimmed drops the blank lines around a text, and ends it with one line end.
func trimmed(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return strings.Trim(text, "\n") + "\n"
}

// withoutImport drops the line by which a client's file takes in the shared
// one, which generate writes anew, and makes other imports start at the root.
func (m *migrator) withoutImport(p *platforms.Platform, file, text string) string {
	mark, _, _ := strings.Cut(p.Instructions.Import, "{path}")
	if mark == "" {
		return text
	}
	var lines []string
	for line := range strings.Lines(text) {
		target, isImport := strings.CutPrefix(strings.TrimSpace(line), mark)
		fromRoot := path.Join(path.Dir(file), target)
		switch isImport = isImport && filepath.IsLocal(fromRoot) && m.exists(fromRoot); {
		case isImport && fromRoot == p.Instructions.Shares:
			m.sharing = append(m.sharing, p.Name)
			continue
		case isImport && path.Dir(file) != ".":
			line = mark + fromRoot + "\n"
		}
		lines = append(lines, line)
	}
	return trimmed(strings.Join(lines, ""))
}

func (m *migrator) addInstruction(text, file, platform string) {
	i := slices.IndexFunc(m.instructions, func(known *instruction) bool { return sameText(known.text, text) })
	if i < 0 {
		i, m.instructions = len(m.instructions), append(m.instructions, &instruction{text: text})
	}
	known := m.instructions[i]
	known.files, known.owners = append(known.files, file), append(known.owners, platform)
	if m.isShared(file) { // the shared file's text goes first
		m.instructions = slices.Insert(slices.Delete(m.instructions, i, i+1), 0, known)
	}
}

// repeatsInstructions reports whether an always-on rule has the same text as an
// instruction file, and if so treats it as one more copy of that. An import from
// a single client keeps the rule.
func (m *migrator) repeatsInstructions(it *item) bool {
	i := slices.IndexFunc(m.instructions, func(known *instruction) bool { return sameText(known.text, it.doc.body) })
	if i < 0 || len(m.options.From) == 1 || it.kind != spec.KindRule || it.loaded.Rules[0].Activation != spec.Always {
		return false
	}
	file := it.copies[0]
	m.addInstruction(it.doc.body, file.path, file.platform.Name)
	m.use(file.platform)
	m.adopt(file.realPaths...)
	return true
}

// saveInstructions gives the first text to every platform that has none of its
// own instead, and each other text to its owners.
func (m *migrator) saveInstructions() {
	for i, next := range m.instructions {
		audience := sortedSet(next.owners)
		if i == 0 && (slices.ContainsFunc(next.files, m.isShared) || !m.hasInstructions) {
			audience = m.audienceOfFirst()
		}
		file, isNew := m.saveInstruction(next.text, audience, next.owners[0])
		if first := m.instructions[0]; i > 0 && isNew {
			m.Differences = append(m.Differences, Difference{
				Summary: fmt.Sprintf("%s differs from %s, so it is kept for %s as %s",
					next.files[0], first.files[0], m.enabledOf(audience), file),
				Diff: udiff.Unified(first.files[0], next.files[0], first.text, next.text),
			})
		}
	}
}

// audienceOfFirst lists the platforms that get the first text, or is nil if all do.
func (m *migrator) audienceOfFirst() (audience []string) {
	first := m.instructions[0]
	for _, p := range m.all {
		isOwn := func(other *instruction) bool { return slices.Contains(other.owners, p.Name) }
		hasOther := slices.ContainsFunc(m.instructions[1:], isOwn)
		reads := slices.Contains(first.owners, p.Name) || slices.ContainsFunc(first.files, func(file string) bool {
			imports := m.isShared(file) && slices.Contains(m.sharing, p.Name)
			return file == p.Instructions.File || slices.Contains(p.Instructions.AlsoReads, file) || imports
		})
		if reads || !hasOther {
			audience = append(audience, p.Name)
		}
	}
	if len(audience) == len(m.all) {
		return nil
	}
	return audience
}

// saveInstruction adds a text to the source file for its audience, unless the
// source has it.
func (m *migrator) saveInstruction(text string, audience []string, label string) (file string, isNew bool) {
	for n := 0; ; n++ {
		switch file = fmt.Sprintf("%s/instructions.%s-%d.md", trellisdir.Name, label, n); n {
		case 0:
			file = instructionsFile
		case 1:
			file = trellisdir.Name + "/instructions." + label + ".md"
		}
		d := &document{}
		if data, err := m.readSource(file); err == nil {
			if d, err = parseMarkdown(spec.KindInstructions, file, data); err != nil {
				continue
			}
			leftOut := func(name string) bool { return !slices.Contains(words(d.get("platforms")), name) }
			covers := !d.has("platforms") || audience != nil && !slices.ContainsFunc(audience, leftOut)
			if covers && strings.Contains("\n"+d.body, "\n"+text) {
				return file, false
			}
			if !sameWords(d.get("platforms"), list(audience)) {
				continue
			}
			d.body = strings.TrimRight(d.body, "\n") + "\n\n"
		} else if m.isTaken(file) || m.exists(file+".tmpl") {
			continue
		} else if audience != nil {
			d.set("platforms", list(audience))
		}
		d.body += text
		m.writeText(file, d.String())
		m.Imported[string(spec.KindInstructions)]++
		return file, true
	}
}
