// Package view works out what one client loads from a repository: which
// instructions, items, servers, rules and hooks, under which names and with which
// limits. It reads only the client's own files, so it describes a repository
// with no source just as it does the files that a source would generate.
package view
