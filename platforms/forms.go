package platforms

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// formNeeds has, for each form that is not about a whole tool, the sets of placeholders that can carry
// the rule. A text that has none of them would match more than the rule does, and so widen an allow.
func formNeeds() map[Form][]string {
	whole, split := []string{"{}"}, []string{"{}", "{program} {arguments}"}
	return map[Form][]string{
		FormPrefix: split, FormCommand: split, FormPattern: split, FormProgram: {"{}", "{program}"},
		FormRead: whole, FormEdit: whole, FormDomain: whole, FormAgent: whole, FormSkill: whole,
		FormServer: {"{server}"}, FormTool: {"{server} {}"},
	}
}

// checkForms finds names that are no form, and texts that leave out what their rule is about.
func checkForms(doc *schemas.Document, values table) (problems schemas.Diagnostics) {
	needs, known := formNeeds(), spec.KnownTools()
	tools, _ := values["tools"].(table)
	known = append(known, slices.Sorted(maps.Keys(tools))...)
	for _, form := range slices.Sorted(maps.Keys(needs)) {
		known = append(known, string(form))
	}
	checkName := func(name string, at schemas.Position) {
		if !slices.Contains(known, name) {
			problems.Add(schemas.Errorf(at, "%q is neither a tool nor a form of rule", name).Suggesting(name, known))
		}
	}
	for i, name := range texts(get(values, "permissions.enforces")) {
		if Form(name) != EveryForm {
			checkName(name, doc.At("permissions", "enforces", strconv.Itoa(i)))
		}
	}
	forms, _ := get(values, "permissions.forms").(table)
	for _, name := range slices.Sorted(maps.Keys(forms)) {
		at, choices := doc.At("permissions", "forms", name), needs[Form(name)]
		checkName(name, at)
		for _, written := range texts(forms[name]) {
			lacks := func(placeholder string) bool { return !strings.Contains(written, placeholder) }
			hasAll := func(choice string) bool { return !slices.ContainsFunc(strings.Fields(choice), lacks) }
			if choices != nil && !slices.ContainsFunc(choices, hasAll) {
				problems.Add(schemas.Errorf(at, "each text of %s needs %s, or it would match more than the rule does",
					name, strings.ReplaceAll(choices[0], " ", " and ")))
			}
		}
	}
	return problems
}
