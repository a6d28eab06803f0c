package build

import (
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// A delivery is the clients that our hook serves, of those that load a text in one way.
type delivery struct {
	served place.Set
	names  []string
}

type deliveryKey struct {
	to  place.Set
	own platforms.OwnLoading
}

// Deliver has our hook send a text to some platforms, when a call first touches a matching file.
// It returns those of them whose hook can.
func (s *State) Deliver(text output.ScopedText, to place.Set) (served place.Set) {
	if strings.ContainsFunc(text.File+text.Folder, unicode.IsControl) {
		return 0 // the index has no way to write it
	}
	key := deliveryKey{to, text.Own}
	d, known := s.deliveries[key]
	if !known {
		d.served = to & s.Where(func(p *platforms.Platform) bool { return p.Hooks.SendsScoped(text.Own) })
		d.names = s.Names(d.served)
		if s.deliveries == nil {
			s.deliveries = map[deliveryKey]delivery{}
		}
		s.deliveries[key] = d
	}
	if d.served != 0 {
		text.Platforms = d.names
		s.Output.Scoped = append(s.Output.Scoped, text)
	}
	return d.served
}
