package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A writer draws prose from a seed.
type writer struct {
	*rand.Rand
	vocabulary []string
}

func (b *bench) writer() writer {
	return writer{rand.New(rand.NewPCG(b.seed, 0)), strings.Fields(`read each change before you merge it and run
		the tests then name any failure by file or line while edits stay small 规范 naïve`)}
}

func (w writer) words(n int) string {
	picked := make([]string, n)
	for i := range picked {
		picked[i] = w.vocabulary[w.IntN(len(w.vocabulary))]
	}
	return strings.Join(picked, " ")
}

// prose is Markdown of at least size bytes.
func (w writer) prose(size int) string {
	var sections []string
	for size > 0 {
		sections = append(sections, "## "+w.words(1)+"\n\n"+w.words(45)+".\n")
		size -= len(sections[len(sections)-1])
	}
	return strings.Join(sections, "\n")
}

// A layout is how one tool spells the same source.
type layout struct {
	program              string
	dir, agents          string
	header, tools, paths string
	configFile, config   string
}

// Our layout and rulesync's enable the same 11 platforms, those that both tools know.
var (
	ourLayout = layout{
		program: "trellis-gen", dir: ".trellis", agents: "agents", tools: "tools: Read, Grep, Glob, Bash\n", paths: "paths",
		configFile: ".trellis/config.yaml",
		config: "platforms: [claude, cursor, opencode, codex, kiro, copilot, droid, pi, kilo, antigravity, devin]\n" +
			"builtin: false\n",
	}
	rulesyncLayout = layout{
		program: "rulesync", dir: ".rulesync", agents: "subagents", header: "targets: [\"*\"]\n",
		tools: "claudecode:\n  tools: [Read, Grep, Glob, Bash]\n", paths: "globs",
		configFile: "rulesync.jsonc",
		config: `{"targets": ["claudecode", "cursor", "opencode", "codexcli", "kiro-cli", "copilot", "factorydroid", "pi", "kilo",
			"antigravity-ide", "devin"], "features": ["rules", "commands", "subagents", "skills"]}`,
	}
)

// source makes a project with so many each of agents, skills (with a reference
// file apiece), commands and scoped rules.
func (b *bench) source(l layout, each int) string {
	dir, w := b.repository(), b.writer()
	b.write(dir, l.configFile, l.config)
	for i := range each {
		put := func(file, content string) { b.write(dir, l.dir+"/"+fmt.Sprintf(file, i), content) }
		header := l.header + "description: " + w.words(14) + "\n"
		put(l.agents+"/agent-%d.md", fmt.Sprintf("---\nname: agent-%d\n%s%s---\n%s", i, header, l.tools, w.prose(4000)))
		put("skills/skill-%d/SKILL.md", fmt.Sprintf("---\nname: skill-%d\n%s---\n%s", i, header, w.prose(4000)))
		put("skills/skill-%d/references/notes.md", w.prose(3000))
		put("commands/command-%d.md", fmt.Sprintf("---\n%s---\n%s\nTarget: $ARGUMENTS\n", header, w.prose(1500)))
		put("rules/rule-%d.md", fmt.Sprintf("---\n%s%s: [\"src/m%d/**\"]\n---\n%s", header, l.paths, i, w.prose(800)))
	}
	return dir
}
