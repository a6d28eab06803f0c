package view

import (
	"io/fs"
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// Configured returns a platform as the repository's settings make it, which may
// name other instruction files. Read returns a file's bytes, or nil.
func Configured(p *platforms.Platform, read func(file string) []byte) *platforms.Platform {
	folder := path.Dir(p.Instructions.File)
	names, fallbacks := fileNames(p.Instructions.NamedIn, folder, read), fileNames(p.Instructions.FallbackIn, folder, read)
	if names == nil && fallbacks == nil {
		return p
	}
	configured := *p
	own := &configured.Instructions
	if fallbacks != nil {
		own.Fallback = fallbacks[max(0, slices.IndexFunc(fallbacks, func(name string) bool { return read(name) != nil }))]
	}
	if names == nil {
		return &configured
	}
	if !slices.Contains(names, own.File) {
		own.File = names[max(0, slices.IndexFunc(names, func(name string) bool { return name != own.Shares }))]
	}
	if own.File == own.Shares {
		own.Shares = ""
	}
	own.AlsoReads = slices.DeleteFunc(names, func(name string) bool { return name == own.File })
	return &configured
}

// fileNames returns the Markdown files in a folder that a setting names, alone or in a list.
func fileNames(setting *platforms.SettingKey, folder string, read func(file string) []byte) (names []string) {
	if setting == nil {
		return nil
	}
	data := read(setting.File)
	if data == nil {
		return nil
	}
	values, _ := merge.Decode(setting.File, merge.FormatOf(setting.File), data) // a broken file sets nothing
	listed, isList := values.Get(setting.Path...).([]any)
	if !isList {
		listed = []any{values.Get(setting.Path...)}
	}
	for _, element := range listed {
		if name, _ := element.(string); path.Ext(name) == ".md" && fs.ValidPath(path.Clean(name)) {
			names = append(names, path.Join(folder, name))
		}
	}
	return names
}
