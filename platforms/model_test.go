package platforms

import (
	"testing"

	"github.com/trellis-gen/trellis-gen/spec"
)

func TestModel(t *testing.T) {
	p := mustGet(t, map[string]string{"acme": "models = '^acme-'"}, "acme")
	config := spec.Config{Models: map[string]map[string]string{"opus": {"acme": "acme-big"}, "sonnet": {"acme": "inherit"}}}
	for _, c := range []struct {
		wanted, override, want string
		origin                 ModelOrigin
	}{
		{"", "", "", ModelInherited},
		{"Inherit", "", "", ModelInherited},
		{"sonnet", "", "", ModelInherited},
		{"Opus", "", "acme-big", ModelMapped},
		{"ACME-1", "", "acme-1", ModelKnown},
		{"haiku", "", "", ModelUnknown},
		{"opus", "other", "other", ModelOverridden},
		{"", "other", "other", ModelOverridden},
		{"opus", "inherit", "", ModelInherited},
	} {
		item := new(spec.Item)
		if c.override != "" {
			item.Overrides = map[string]spec.Fields{"acme": {{Key: "model", Value: c.override}}}
		}
		if got, origin := p.Model(config, item, c.wanted); got != c.want || origin != c.origin {
			t.Errorf("%+v: got %q, %v", c, got, origin)
		}
	}
}
