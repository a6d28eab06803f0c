package plan

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// refuseTextLinks stops a run that would read or write a link which git checked out as a text
// file. Its text is no source, and changing it would break the link for the rest of the team.
func (p *Plan) refuseTextLinks() error {
	var touched []string
	for _, f := range p.comparisons {
		if f.obstacle != "" {
			touched = append(touched, f.obstacle)
		} else if f.change != nil || f.conflicts != nil || f.err != nil {
			touched = append(touched, f.path)
		}
	}
	if touched == nil {
		return nil
	}
	var problems schemas.Diagnostics
	for _, link := range git.LinksAsText(p.tree.Abs(".")) {
		inSource, isSource := strings.CutPrefix(link, p.sourceDir+"/")
		if isSource && trellisdir.IsSource(trellisdir.Name+"/"+inSource) || slices.Contains(touched, link) {
			const hint = "run `git config core.symlinks true`, delete the file and restore it with git; " +
				"Windows needs developer mode for that"
			problems.Add(schemas.Errorf(schemas.Position{File: link}, git.LinkAsTextReason).WithHint(hint))
		}
	}
	return problems.Err()
}
