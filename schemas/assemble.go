package schemas

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// The library's compiler checks each schema against the metaschema, which takes a sixth of a
// small project's run. So the schemas that every run needs are assembled from their shapes. A
// test holds the result to the compiler's, which is still used to word a failure.

func isAssembled(kind Kind) bool {
	switch kind {
	case "config", "agent", "skill", "command", "rule", "instructions":
		return true
	}
	return false
}

// limits are the keywords that only validation needs.
type limits struct {
	Required      []string    `json:"required"`
	Pattern       string      `json:"pattern"`
	MinLength     *int        `json:"minLength"`
	MaxProperties *int        `json:"maxProperties"`
	Minimum       json.Number `json:"minimum"`
	Maximum       json.Number `json:"maximum"`
}

func (s *shape) assemble(root *shape) *jsonschema.Schema {
	const unset = -1
	schema := &jsonschema.Schema{
		Draft: jsonschema.Draft7, MinContains: 1, MaxContains: unset, MinItems: unset, MaxItems: unset,
		MinProperties: unset, MaxProperties: *cmp.Or(s.MaxProperties, new(unset)),
		MinLength: *cmp.Or(s.MinLength, new(unset)), MaxLength: unset,
		Types: s.Type, Enum: s.Enum, Required: s.Required, Minimum: ratOf(s.Minimum), Maximum: ratOf(s.Maximum),
	}
	if s.Ref != "" {
		schema.Ref = root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")].assemble(root)
	}
	if s.Pattern != "" {
		schema.Pattern = regexp.MustCompile(s.Pattern)
	}
	if s.Items != nil {
		schema.Items = s.Items.assemble(root)
	}
	if s.Additional.forbidden {
		schema.AdditionalProperties = false
	} else if s.Additional.shape != nil {
		schema.AdditionalProperties = s.Additional.shape.assemble(root)
	}
	if s.Properties != nil {
		schema.Properties = make(map[string]*jsonschema.Schema, len(s.Properties))
	}
	for key, property := range s.Properties {
		schema.Properties[key] = property.assemble(root)
	}
	return schema
}

// ratOf is nil for no number.
func ratOf(number json.Number) *big.Rat {
	rat, _ := new(big.Rat).SetString(string(number))
	return rat
}
