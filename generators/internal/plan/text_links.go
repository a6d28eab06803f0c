package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// refuseTextLinks stops a run that would read or write a link which git checked out as a text
// file. Its text is no source, and changing it would break the link for the rest of the team.
func (p *Plan) refuseTextLinks() error {
	touches := func(f comparison) bool {
		return f.obstacle != "" || f.change != nil || f.conflicts != nil || f.err != nil
	}
	if !slices.ContainsFunc(p.comparisons, touches) {
		return nil
	}
	var problems schemas.Diagnostics
	for _, link := range git.LinksAsText(p.tree.Abs(".")) {
		isHere := func(f comparison) bool { return touches(f) && cmp.Or(f.obstacle, f.path) == link }
		inSource, isSource := strings.CutPrefix(link, p.sourceDir+"/")
		if isSource && trellisdir.IsSource(trellisdir.Name+"/"+inSource) || slices.ContainsFunc(p.comparisons, isHere) {
			const hint = "run `git config core.symlinks true`, delete the file and restore it with git; " +
				"Windows needs developer mode for that"
			problems.Add(schemas.Errorf(schemas.Position{File: link}, git.LinkAsTextReason).WithHint(hint))
		}
	}
	return problems.Err()
}
