package platforms

// Worker says how a client runs as a channel worker.
type Worker struct {
	// Protocol names the adapter for what the client speaks on its standard
	// streams. A platform without one has no workers.
	Protocol string   `toml:"protocol"`
	Command  []string `toml:"command"`
	// ModelFlag takes the model, where the protocol does not.
	ModelFlag string `toml:"model_flag"`
	// Env is set for the client. An empty value removes the variable.
	Env map[string]string `toml:"env"`
	// Sandboxes has the values of --sandbox that the client can enforce.
	Sandboxes map[string]Sandbox `toml:"sandbox"`
	// ExactTools is set where the adapter applies an agent's tools one by one.
	ExactTools bool `toml:"exact_tools"`
	// Without says how to start the client for an agent that may not read, edit,
	// use the shell, use the web or call MCP tools.
	Without map[string]Launch `toml:"without"`
	// SavesTrust is set for a client that trusts the project when a worker
	// that may write starts there.
	SavesTrust  bool `toml:"saves_trust"`
	WorkerHooks `toml:"hooks"`
	// CommandInTitle is set for a client that asks to run a command with the
	// whole command line as the title, and no input.
	CommandInTitle bool `toml:"command_in_title"`
	// GrantWrite says how to let the client's own sandbox write the folder {dir}.
	GrantWrite string `toml:"grant_write"`
}

// WorkerHooks says when a client that runs as a worker runs the project's hooks.
type WorkerHooks struct {
	// ToolHooks is set if it is known to run them before tool calls.
	ToolHooks bool `toml:"on_tools"`
	// HooksNeedRoot is set if it loads them only when it starts in the project's root.
	HooksNeedRoot bool `toml:"need_root"`
	// HooksSkipTrust is set if it runs them even in a folder that is not trusted.
	HooksSkipTrust bool `toml:"skip_trust"`
}

// A Launch adds to the way that a client starts.
type Launch struct {
	Args []string `toml:"args"`
	// JSONEnv is merged into variables that hold a JSON object.
	JSONEnv map[string]string `toml:"json_env"`
}

// A Sandbox is one value of --sandbox on one client.
type Sandbox struct {
	Launch
	Guarantee string `toml:"guarantee"`
	// Tools are the only ones that the worker gets, with ExactTools.
	Tools []string `toml:"tools"`
	// Mode is the session mode to enter, in the Agent Client Protocol.
	Mode string `toml:"mode"`
}
