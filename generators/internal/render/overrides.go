package render

import (
	"reflect"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// overridden lays the source's native fields for this platform over header.
func (d *draft) overridden(header spec.Fields) spec.Fields {
	for _, override := range d.item.Overrides[d.at.Owner.Name] {
		if d.limit != nil && !d.admitsAgentOverride(override) {
			continue
		}
		switch i := header.Index(override.Key); {
		case i >= 0 && override.Value == nil:
			header = slices.Delete(header, i, i+1)
		case i >= 0:
			header[i].Value = overlaid(header[i].Value, override.Value)
		case override.Value != nil:
			header = append(header, override)
		}
	}
	return header
}

// overlaid keeps those entries of our map that an override does not name, so
// that granting one tool does not lift the denial of the others. The
// override's entries come last, since in a permission map the last match wins.
func overlaid(ours, override any) any {
	base, isMap := encode.AsFields(ours)
	entries, overrideIsMap := encode.AsFields(override)
	if !isMap || !overrideIsMap {
		return override
	}
	kept := slices.DeleteFunc(slices.Clone(base), func(field spec.Field) bool { return entries.Index(field.Key) >= 0 })
	stated := slices.DeleteFunc(slices.Clone(entries), func(field spec.Field) bool { return field.Value == nil })
	return append(kept, stated...)
}

// admitsAgentOverride reports a limit that an override states and the client
// would not keep. It returns false if the override has no place in the file.
func (d *draft) admitsAgentOverride(override spec.Field) bool {
	const remedy = "for a limit on one platform, write a second agent with `platforms` and `tools`"
	p, target := d.at.Owner, d.at.Target
	native := fieldWithKey(&p.Agent, override.Key)
	limits := override.Value != nil && (isLimitKey(override.Key) || native != nil && native.Limits())
	if target != &p.Agent {
		// In a skill, such a field would approve tools rather than limit them.
		if limits {
			d.note(loss.Widened, "is a stand-in, which the override of %s cannot limit", override.Key)
			return false
		}
		if native != nil && fieldWithKey(target, override.Key) == nil {
			d.note(loss.Lost, "the override of %s has no place in a stand-in", override.Key)
			return false
		}
		return true
	}
	if !limits || d.limit.Source.Limited() {
		return true
	}
	_, isMap := encode.AsFields(override.Value)
	switch {
	case native == nil && !isMap && target.Template == "":
		d.note(loss.Widened, "is not limited by the override of %s, a field that the client lacks; %s", override.Key, remedy)
	case native != nil && native.Stops == nil && p.Limits.Style == platforms.Flags &&
		reflect.DeepEqual(native.Value, override.Value):
		d.note(loss.Widened, "is not limited by the override of %s, which the client does not enforce; %s", override.Key, remedy)
	}
	return true
}

func fieldWithKey(target *platforms.Target, key string) *platforms.Field {
	for i, field := range target.Fields {
		if field.Key == key {
			return &target.Fields[i]
		}
	}
	return nil
}

// isLimitKey reports whether a canonical key is part of an agent's tool limit.
func isLimitKey(key string) bool {
	return slices.Contains([]string{"tools", "disallowedTools", "toolServers", "toolPermissions"}, key)
}

// keepsOwnLimit reports whether a file of the team's states its limit in its client's own words.
func (d *draft) keepsOwnLimit() bool {
	return d.kept != "" && slices.ContainsFunc(d.item.Overrides[d.at.Owner.Name], func(override spec.Field) bool {
		native := fieldWithKey(d.at.Target, override.Key)
		return isLimitKey(override.Key) || native != nil && native.Limits()
	})
}
