package explain

import (
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// OverBudget has an error for each client that is sent more at the start than the config's
// budget. Plan may be nil; it is made only if there is a budget.
func OverBudget(project *generators.Project, plan *generators.Plan) (problems schemas.Diagnostics, err error) {
	config := project.Source.Config
	if config.Budget == 0 {
		return nil, nil
	}
	if plan == nil {
		if plan, err = project.Plan(); err != nil {
			return nil, err
		}
	}
	meter, err := newMeter(project, plan)
	if err != nil {
		return nil, err
	}
	for _, p := range project.Platforms {
		context := meter.of(p)
		if context.Bytes <= config.Budget {
			continue
		}
		const named = 3
		var largest []string
		for _, load := range context.Start[:min(named, len(context.Start))] {
			if load.Path != "" {
				load.What += " in " + load.Path
			}
			largest = append(largest, fmt.Sprintf("%s (%d)", load.What, load.Bytes))
		}
		problems.Add(schemas.Errorf(config.Document.At("budget"),
			"%s is sent %d bytes at the start, over the budget of %d; the largest: %s",
			p.Name, context.Bytes, config.Budget, strings.Join(largest, ", ")).
			WithHint("give long rules `paths`, or move them to skills; `trellis-gen explain --platform %s` lists all", p.Name))
	}
	return problems, nil
}
