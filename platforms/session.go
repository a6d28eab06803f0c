package platforms

// Session says how a command in the client's shell learns its conversation's id.
type Session struct {
	// Variables hold the id, and the first that is set counts. A client with none
	// needs a hook before each shell command to pass the id on.
	Variables []string `toml:"variables"`
	// Occasional variables are set by only some builds of the client, or may hold a
	// sub-agent's id. They are used only if no hook has passed an id on.
	Occasional []string `toml:"occasional_variables"`
}
