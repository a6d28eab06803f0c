package usertemplate

import "testing"

func TestEveryListedFunctionExists(t *testing.T) {
	for name, function := range pureFunctions() {
		if function == nil {
			t.Errorf("Sprig has no function %s", name)
		}
	}
}
