package migrate

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/spec"
)

// compareFolders checks that a client would still load all that it loads from each sub-folder,
// and adds what it gains there to its effect. Before and after are its views of the root.
func (t *trial) compareFolders(reader *view.Reader, before, after *view.View, changes map[string]*fsx.Planned, e *Effect) {
	for _, dir := range t.below.paths {
		was, is := t.reader.In(dir, before), reader.In(dir, after)
		t.keepItems(was, is, changes)
		if was.FallsBack && !is.FallsBack && t.losesText(was, is) {
			t.keepFallback(dir, was)
			if before.FallsBack && !after.FallsBack && before.Platform.Folders.HidesBelow {
				t.keepFallback("", before)
			}
		}
		if len(was.Instructions) == 0 && len(is.Instructions) > 0 {
			e.Gains[string(spec.KindInstructions)]++
		}
	}
}

// avoidFolderSettings leaves all of a sub-folder whose settings file cannot take our entries.
func (t *trial) avoidFolderSettings(file, why string) {
	for _, item := range t.planned.Source.Items() {
		if item.Folder != "" && strings.HasPrefix(file, item.Folder+"/.") {
			t.leave(t.candidateOf(item.Source), why)
		}
	}
}
