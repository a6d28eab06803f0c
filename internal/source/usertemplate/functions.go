package usertemplate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// pureSprig lists the Sprig functions that give the same result on every
// machine and at any time. Sprig's own "hermetic" set still has random ones.
const pureSprig = `abbrev abbrevboth trunc trim upper lower title untitle substr repeat trimAll trimSuffix
trimPrefix nospace initials swapcase snakecase camelcase kebabcase wrap wrapWith contains hasPrefix hasSuffix
quote squote cat indent nindent replace plural sha1sum sha256sum sha512sum adler32sum toString atoi int64 int
float64 seq toDecimal split splitList splitn toStrings until untilStep add1 add sub div mod mul add1f addf subf
divf mulf biggest max min maxf minf ceil floor round join sortAlpha default empty coalesce all any compact
fromJson toJson toPrettyJson toRawJson ternary deepCopy typeOf typeIs kindOf kindIs deepEqual base dir clean ext
isAbs b64enc b64dec b32enc b32dec tuple list dict get set unset hasKey pluck pick omit merge mergeOverwrite
append push prepend first rest last initial reverse uniq without has concat dig chunk semver semverCompare fail
regexMatch regexFindAll regexFind regexReplaceAll regexReplaceAllLiteral regexSplit regexQuoteMeta urlParse urlJoin`

// multiplying lists the functions whose result or work can be the product of
// their arguments' sizes.
const multiplying = ` repeat indent nindent replace wrapWith join until untilStep seq regexReplaceAll regexReplaceAllLiteral `

var pureFunctions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	pure := template.FuncMap{
		// Sprig returns these in random order.
		"keys":   func(m map[string]any) []string { return slices.Sorted(maps.Keys(m)) },
		"values": sortedValues,
		// These are built in, and listed so that their results are counted.
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
	for name := range strings.FieldsSeq(pureSprig) {
		pure[name] = all[name]
	}
	return pure
})

// mentionedFunctions returns the side-effect-free functions that text mentions.
// Leaving out the others makes parsing ten times as fast.
func mentionedFunctions(text string) template.FuncMap {
	mentioned := template.FuncMap{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}) {
		if function, ok := pureFunctions()[word]; ok {
			mentioned[word] = function
		}
	}
	return mentioned
}

func sortedValues(m map[string]any) []any {
	var values []any
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

func (r *templateRun) functions(text string) template.FuncMap {
	functions := mentionedFunctions(text)
	maps.Copy(functions, r.extra)
	if r.source.FS != nil {
		functions["include"] = r.include
	}
	for name, function := range functions {
		functions[name] = r.metered(name, reflect.ValueOf(function))
	}
	functions["templateStep"] = r.step
	return functions
}

// metered wraps a function so that a template cannot fill the memory with it.
// text/template turns the panic into an error at the call.
func (r *templateRun) metered(name string, function reflect.Value) any {
	tooLarge := fmt.Errorf("the template's values pass the limit of %d MiB", maxTemplateBytes>>20)
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) (results []reflect.Value) {
		if strings.Contains(multiplying, " "+name+" ") && productOfSizes(args) > maxTemplateBytes {
			panic(tooLarge)
		}
		if function.Type().IsVariadic() {
			results = function.CallSlice(args)
		} else {
			results = function.Call(args)
		}
		if !r.charge(results[0], 0) {
			panic(tooLarge)
		}
		return results
	}).Interface()
}

// productOfSizes multiplies the two largest lengths or counts among args.
func productOfSizes(args []reflect.Value) float64 {
	const wordSize = 8
	sizes := []float64{wordSize, 1}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg.Kind() == reflect.Interface {
			arg = arg.Elem()
		}
		switch {
		case arg.CanInt():
			sizes = append(sizes, max(float64(arg.Int()), -float64(arg.Int())))
		case arg.Kind() == reflect.Slice && arg.Type().Elem().Kind() == reflect.Int && arg.Len() <= 3:
			for _, bound := range arg.Seq2() { // the bounds of seq
				args = append(args, bound)
			}
		case arg.Kind() == reflect.String || arg.Kind() == reflect.Slice:
			sizes = append(sizes, float64(arg.Len()))
		}
	}
	slices.Sort(sizes)
	return sizes[len(sizes)-1] * sizes[len(sizes)-2]
}

// charge adds up a value's whole size, and reports whether the run may go on.
func (r *templateRun) charge(value reflect.Value, depth int) bool {
	r.bytes += 16
	switch value.Kind() {
	case reflect.String:
		r.bytes += value.Len()
	case reflect.Interface:
		return r.charge(value.Elem(), depth)
	case reflect.Slice, reflect.Map:
		for _, element := range value.Seq2() {
			if depth > schemas.MaxDepth || !r.charge(element, depth+1) {
				return false
			}
		}
	}
	return r.bytes <= maxTemplateBytes
}
