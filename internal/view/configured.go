package view

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// Configured returns a platform as the repository's settings make it, which may
// name other instruction files. Read returns a file's bytes, or nil.
func Configured(p *platforms.Platform, read func(file string) []byte) *platforms.Platform {
	p = withFreePaths(p, read)
	if p.Instructions.FirstOf != nil {
		return withFirstFile(p, read)
	}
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

// withFreePaths gives each target its other path, if a file is in the way of its usual one.
func withFreePaths(p *platforms.Platform, read func(file string) []byte) *platforms.Platform {
	for _, kind := range targetKinds() {
		target := p.TargetOf(kind)
		if folder, _, _ := strings.Cut(target.Path, "/"); target.OtherPath != "" && read(folder) != nil {
			configured := *p
			p = &configured
			p.TargetOf(kind).Path = target.OtherPath
		}
	}
	return p
}

// withFirstFile is Configured for a client that reads only one of several files. One that
// comes before the usual file takes its place, and one that comes after is its fallback.
func withFirstFile(p *platforms.Platform, read func(file string) []byte) *platforms.Platform {
	configured := *p
	own := &configured.Instructions
	usual := slices.Index(own.FirstOf, own.File)
	for i, file := range own.FirstOf {
		switch {
		case i == usual || read(file) == nil:
			continue
		case i < usual:
			own.File = file
		default:
			own.Fallback = file
		}
		break
	}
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
