// Package match compares commands, paths, names and hosts with patterns.
// Permission rules, agents' limits and guardrails are all parsed into these
// patterns, so that one command or path gets one verdict from all of them.
package match

import (
	"net/url"
	"strings"
)

// Wildcard reports whether s matches a pattern in which * stands for any
// run of characters and all else for itself.
func Wildcard(pattern, s string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	s, ok := strings.CutPrefix(s, first)
	if !ok || !wild {
		return ok && s == ""
	}
	for {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(s, part)
		}
		if _, s, ok = strings.Cut(s, part); !ok {
			return false
		}
	}
}

// Name is Wildcard in any letter case, for the name of an agent or a skill.
func Name(pattern, name string) bool {
	return Wildcard(strings.ToLower(pattern), strings.ToLower(name))
}

// Host reports whether the host of an address matches a pattern such as
// "*.example.com". The address may lack a scheme.
func Host(pattern, address string) bool {
	host := strings.TrimSpace(address)
	if _, afterScheme, ok := strings.Cut(host, "://"); ok {
		host = afterScheme
	}
	// The rest is cut off by hand, since clients fetch paths that net/url refuses.
	if end := strings.IndexAny(host, `/\?#`); end >= 0 {
		host = host[:end]
	}
	host = (&url.URL{Host: host[strings.LastIndexByte(host, '@')+1:]}).Hostname()
	return Name(pattern, strings.TrimSuffix(host, "."))
}
