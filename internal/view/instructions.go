package view

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
)

// A Text is a file of always-on text.
type Text struct {
	File
	Content string
	// Imported is true if the client has it only because another file imports it.
	Imported bool
}

// addInstructions runs after the items are known, since an always-on rule may import a file too.
func (r *Reader) addInstructions(v *View) {
	own, files := v.Platform.Instructions, v.Platform.InstructionFiles()
	if own.Fallback != "" && r.read(own.File) == nil && r.read(own.Private) == nil {
		v.FallsBack, files = true, append(files, own.Fallback)
	}
	for _, file := range files {
		r.addText(v, file, false)
	}
	for _, text := range slices.Clone(v.Instructions) {
		r.addImports(v, text.Path, text.Content, prompt.MaxImportDepth)
	}
	for _, it := range v.Items {
		if it.Platform == v.Platform && strings.Contains(it.Page.Body, "@") && it.IsAlwaysOn() {
			r.addImports(v, it.Path, it.Page.Body, prompt.MaxImportDepth)
		}
	}
}

// addText adds a file, and reports whether it is there and new.
func (r *Reader) addText(v *View, file string, imported bool) bool {
	target, info, err := r.files.Resolve(file)
	if err != nil && !imported {
		v.Unreadable = append(v.Unreadable, Unreadable{file, err})
	}
	if info == nil || info.IsDir() || slices.ContainsFunc(v.Instructions, func(known Text) bool { return known.Real == target }) {
		return false
	}
	v.Instructions = append(v.Instructions, Text{File{file, target}, string(r.read(target)), imported})
	return true
}

// addImports adds the files that a text names outside code.
func (r *Reader) addImports(v *View, file, content string, depth int) {
	mark, _, _ := strings.Cut(v.Platform.Instructions.Import, "{path}")
	if mark == "" || depth == 0 {
		return
	}
	for _, imported := range prompt.Imports(file, content, mark) {
		if r.addText(v, imported, true) {
			r.addImports(v, imported, v.Instructions[len(v.Instructions)-1].Content, depth-1)
		}
	}
}
