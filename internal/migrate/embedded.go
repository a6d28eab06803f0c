package migrate

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// findEmbedded reads the agents or commands that a settings file defines whole.
func (m *migrator) findEmbedded(p *platforms.Platform, kind spec.Kind) (found []*clientFile) {
	place, has := p.Import.Embedded[string(kind)]
	i := slices.IndexFunc(p.MCP.Files, m.exists)
	if !has || i < 0 {
		return nil
	}
	file := p.MCP.Files[i]
	items, _ := m.settingsIn(file).Get(place.At).(spec.Fields)
	for _, member := range items {
		claim := claimOf(merge.Entry{Path: []string{place.At, member.Key}, Value: member.Value})
		if !m.isNewEntry(settings.Origin{File: file, Claims: []merge.Claim{claim}}) {
			continue
		}
		page := embeddedPage(member.Value, place.Body)
		target := targetOf(p, kind)
		f := &clientFile{platform: p, kind: kind, target: target, path: file, place: member.Key, page: page, claim: &claim}
		switch what := fmt.Sprintf("the %s %s: ", kind, member.Key); {
		case page.body == "" || kind == spec.KindAgent && !page.has("description"):
			m.skip(file, what+"it only adjusts one that is defined elsewhere")
		case f.isSwitchedOff():
			m.skip(file, what+"it is switched off")
		case strings.Contains(page.String(), "{file:") || strings.Contains(page.String(), "{env:"):
			m.skip(file, what+"it takes text from a file or variable, which works only here")
		case !fs.ValidPath(member.Key) || isHidden(member.Key) || strings.Contains(member.Key, `\`):
			m.skip(file, what+"no file can have that name")
		default:
			found = append(found, f)
		}
	}
	return found
}

func embeddedPage(definition any, bodyKey string) *document {
	page := &document{}
	members, _ := definition.(spec.Fields)
	for _, member := range members {
		page.set(member.Key, fieldValue(member.Value))
	}
	page.body = trimmed(page.text(bodyKey))
	page.remove(bodyKey)
	return page
}
