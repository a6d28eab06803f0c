package schemas

import (
	"math/big"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A failure means that a schema has a keyword that assemble must learn.
func TestAnAssembledSchemaIsTheCompiledOne(t *testing.T) {
	options := cmp.Options{
		cmpopts.IgnoreUnexported(jsonschema.Schema{}),
		cmpopts.IgnoreFields(jsonschema.Schema{}, "Location"),
		cmp.Comparer(func(a, b *jsonschema.Draft) bool { return a == b }),
		cmp.Comparer(func(a, b *big.Rat) bool { return a == b || a != nil && b != nil && a.Cmp(b) == 0 }),
		cmp.Comparer(func(a, b *regexp.Regexp) bool { return a == b || a != nil && b != nil && a.String() == b.String() }),
	}
	assembled := 0
	for _, kind := range Kinds() {
		if s := schemaOf(kind); isAssembled(kind) {
			assembled++
			if diff := cmp.Diff(s.compiled(), s.assembled(), options); diff != "" {
				t.Errorf("%s (-compiled +assembled):\n%s", kind, diff)
			}
		}
	}
	if assembled != 6 {
		t.Errorf("%d schemas are assembled, want the config's and each kind of item's", assembled)
	}
}
