package workflowmd

// ReadOnlyAllows returns permission rules for the workflow's commands that only read the project,
// as run by the name command. mem is not among them, since it can read other projects' logs.
func ReadOnlyAllows(command string) []string {
	var rules []string
	for _, words := range []string{
		"context", "task current", "task show", "task ready", "task list", "task list-archive", "task list-context", "task validate",
	} {
		rules = append(rules, "Bash("+command+" "+words+":*)")
	}
	return rules
}
