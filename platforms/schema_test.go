package platforms

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// A key is described twice: by a Go field, and in the schema for users. Each must have the other.
func TestSchemasAndGoTypesHaveTheSameKeys(t *testing.T) {
	for kind, goType := range map[schemas.Kind]reflect.Type{"platform": reflect.TypeFor[Platform](), "trust": reflect.TypeFor[Trust]()} {
		data, _ := schemas.Text(kind)
		check := schemaCheck{T: t}
		if err := json.Unmarshal(data, &check.root); err != nil {
			t.Fatal(err)
		}
		check.compare(string(kind), goType, check.root)
	}
}

type schemaCheck struct {
	*testing.T
	root table
}

func (c schemaCheck) compare(path string, goType reflect.Type, node any) {
	schema := c.resolve(node)
	switch kind := goType.Kind(); {
	case goType == reflect.TypeFor[*Pattern](), kind == reflect.Interface:
	case kind == reflect.Pointer:
		c.compare(path, goType.Elem(), schema)
	case kind == reflect.Slice:
		c.compare(path+"[]", goType.Elem(), schema["items"])
	case kind == reflect.Map:
		c.compare(path+".*", goType.Elem(), schema["additionalProperties"])
	case kind == reflect.Struct:
		fields := keysOf(goType)
		properties, _ := schema["properties"].(table)
		for key, fieldType := range fields {
			c.compare(path+"."+key, fieldType, properties[key])
		}
		readByLoader := []string{"platform.extends", "platform.remove", "platform.rename", "platform.tools"}
		for key := range properties {
			if fields[key] == nil && !slices.Contains(readByLoader, path+"."+key) {
				c.Errorf("%s.%s is in the schema and has no Go field", path, key)
			}
		}
	case schema["enum"] != nil && kind == reflect.String:
	case schema["type"] != map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer"}[kind]:
		c.Errorf("%s is a %s in Go and %v in the schema", path, kind, schema["type"])
	}
}

func (c schemaCheck) resolve(node any) table {
	schema, _ := node.(table)
	if all, ok := schema["allOf"].([]any); ok {
		return c.resolve(all[0])
	}
	if ref, ok := schema["$ref"].(string); ok {
		return c.resolve(get(c.root, strings.ReplaceAll(strings.TrimPrefix(ref, "#/"), "/", ".")))
	}
	return schema
}

func keysOf(goType reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range goType.Fields() {
		if key := field.Tag.Get("toml"); key != "" {
			keys[key] = field.Type
		} else if field.Anonymous {
			maps.Copy(keys, keysOf(field.Type))
		}
	}
	return keys
}
