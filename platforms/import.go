package platforms

// Import holds places and names that a client accepts, and that we write only
// where an imported source records them.
type Import struct {
	// Instructions are older files of always-on text.
	Instructions []string `toml:"instructions"`
	// Paths lists further patterns like a Target's, by kind of item.
	Paths map[string][]string `toml:"paths"`
	// Tools maps a canonical tool to its further names.
	Tools map[string][]string
	// OtherTools are built-in tools whose names look like those of MCP tools.
	OtherTools []string `toml:"other_tools"`
	// RulesOnRequest is true if a rule that says nothing of its scope is not always on.
	RulesOnRequest bool `toml:"rules_on_request"`
	// HookFiles is a glob for further files of hooks.
	HookFiles string `toml:"hook_files"`
	// HookKeys maps other spellings of a hook's keys to the usual ones.
	HookKeys map[string]string `toml:"hook_keys"`
	// MCP is a further file of servers. Whatever reads it also reads the usual file.
	MCP *MCP `toml:"mcp"`
	// Embedded says, by kind, where a settings file defines items.
	Embedded map[string]EmbeddedItems `toml:"embedded"`
	// Roles says where a settings file gives agents' files their names and descriptions.
	Roles *Roles `toml:"roles"`
	// ServersOff and HooksOff are keys in its file of permissions: a list of MCP
	// servers that it does not start, and a flag by which it runs no hook.
	ServersOff string `toml:"servers_off"`
	HooksOff   string `toml:"hooks_off"`
	// Unread lists files of the client's that import only names as skipped.
	Unread []string `toml:"unread"`
	// Rulesync lists rulesync's names for the client.
	Rulesync []string `toml:"rulesync"`
	// RulesyncShared says that rulesync's keys for this client are those of the
	// source. They are then imported for all clients, and not as overrides.
	RulesyncShared bool `toml:"rulesync_shared"`
}

// EmbeddedItems are agents or commands that are defined, by name, in the
// client's file of MCP servers. They have the keys of a file's header.
type EmbeddedItems struct {
	// At is the top-level key that holds them, and Body the key of each one's text.
	At   string `toml:"at"`
	Body string `toml:"body"`
}

// Roles are agents that a table in a settings file lists by name.
type Roles struct {
	SettingKey
	// FileKey names each one's file, from the folder of the settings file.
	FileKey string `toml:"file_key"`
}
