package platforms

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A ModelOrigin says how Platform.Model came to its answer.
type ModelOrigin int

// The values of ModelOrigin.
const (
	ModelInherited  ModelOrigin = iota // none is asked for, so the conversation's model is used
	ModelOverridden                    // the item's `overrides` name one for this platform
	ModelMapped                        // `models` in the config maps it
	ModelKnown                         // the client knows the source's name
	ModelUnknown                       // the client does not, so it gets none
)

// Model returns the client's name for the model that an agent or a command asks
// for, or "" for the conversation's own. Generated files and workers both use it.
func (p *Platform) Model(config spec.Config, item *spec.Item, wanted string) (string, ModelOrigin) {
	inherits := func(model string) bool { return model == "" || strings.EqualFold(model, "inherit") }
	overrides := item.Overrides[p.Name]
	if i := overrides.Index("model"); i >= 0 {
		if model, _ := overrides[i].Value.(string); !inherits(model) {
			return model, ModelOverridden
		}
		return "", ModelInherited
	}
	mapped, isMapped := config.Models[strings.ToLower(wanted)][p.Name]
	switch {
	case inherits(wanted), isMapped && inherits(mapped):
		return "", ModelInherited
	case isMapped:
		return mapped, ModelMapped
	case p.KnowsModel(wanted):
		return wanted, ModelKnown
	case p.KnowsModel(strings.ToLower(wanted)):
		return strings.ToLower(wanted), ModelKnown
	}
	return "", ModelUnknown
}

// KnowsModel reports whether a model name means something to the client.
func (p *Platform) KnowsModel(name string) bool {
	return p.Models != nil && p.Models.Regexp().MatchString(name)
}
