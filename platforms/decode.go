package platforms

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"
)

// decode fills a struct, by its toml tags, from values that its schema accepts.
// Every hook call pays for it. Libraries that do this take several times as
// long, as does encoding the merged values as TOML and parsing that.
func decode(values table, into any) error { return assign(reflect.ValueOf(into).Elem(), values) }

func assign(target reflect.Value, value any) (err error) {
	if target.Type() == reflect.TypeFor[Pattern]() {
		return target.Addr().Interface().(*Pattern).UnmarshalText(fmt.Append(nil, value))
	}
	values, isTable := value.(table)
	list, isList := value.([]any)
	text, isText := value.(string)
	switch kind := target.Kind(); {
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return assign(target.Elem(), value)
	case kind == reflect.Struct && isTable:
		for i, key := range fieldKeys(target.Type()) {
			if inner := values[key]; key == embedded {
				err = cmp.Or(err, assign(target.Field(i), values))
			} else if key != "" && inner != nil {
				err = cmp.Or(err, assign(target.Field(i), inner))
			}
		}
	case kind == reflect.Map && isTable:
		target.Set(reflect.MakeMapWithSize(target.Type(), len(values)))
		for key, inner := range values {
			element := reflect.New(target.Type().Elem()).Elem()
			if err := assign(element, inner); err != nil {
				return err
			}
			target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), element)
		}
	case kind == reflect.Slice && isList:
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
		for i := 0; i < len(list) && err == nil; i++ {
			err = assign(target.Index(i), list[i])
		}
	case kind == reflect.String && isText:
		target.SetString(text)
	case reflect.ValueOf(value).CanConvert(target.Type()):
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	default:
		return fmt.Errorf("cannot use %v as a %s", value, kind)
	}
	return err
}

// embedded stands for the key of a field whose own fields are in the same table.
const embedded = "\x00"

var knownKeys sync.Map // reflect.Type to []string

// fieldKeys returns the key of each field of a struct, or "" for one that has none.
func fieldKeys(structType reflect.Type) []string {
	if known, ok := knownKeys.Load(structType); ok {
		return known.([]string)
	}
	keys := make([]string, structType.NumField())
	for i := range keys {
		field := structType.Field(i)
		if keys[i] = field.Tag.Get("toml"); keys[i] == "" && field.Anonymous {
			keys[i] = embedded
		}
	}
	knownKeys.Store(structType, keys)
	return keys
}
