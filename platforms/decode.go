package platforms

import (
	"fmt"
	"reflect"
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
	switch kind := target.Kind(); {
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return assign(target.Elem(), value)
	case kind == reflect.Struct && isTable:
		for i := 0; i < target.NumField() && err == nil; i++ {
			field := target.Type().Field(i)
			if key := field.Tag.Get("toml"); key == "" && field.Anonymous {
				err = assign(target.Field(i), values)
			} else if key != "" && values[key] != nil {
				err = assign(target.Field(i), values[key])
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
	case reflect.ValueOf(value).CanConvert(target.Type()):
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	default:
		return fmt.Errorf("cannot use %v as a %s", value, kind)
	}
	return err
}
