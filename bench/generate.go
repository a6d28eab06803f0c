package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The number of each kind of item, and how many kinds there are.
const (
	smallEach = 10
	largeEach = 250
	kinds     = 4
)

func generateGroup(b *bench) {
	each := b.scaled(largeEach)
	large, huge, small := count(each*kinds, "sources"), count(10*each*kinds, "sources"), count(smallEach*kinds, "sources")

	first := b.firstBesidePeer(each, large, 50)
	same, peerSame := first.ours.again("generate"), first.peer.again("generate")
	check, peerCheck := first.ours.again("generate", "--check"), first.peer.again("generate", "--check")
	cloned := first.ours.again("generate", "--check")
	cloned.dir = b.generated(each)
	b.check(os.RemoveAll(filepath.Join(cloned.dir, ourLayout.dir, ".runtime")))
	b.race(mediumRounds, same, peerSame, check, peerCheck, cloned)
	b.add("`generate` with nothing changed, "+large, same, peerSame, fasterBy(150), under(50))
	b.add("`generate --check`, "+large, check, peerCheck, fasterBy(150), under(50))
	b.add("The same in a fresh clone, which has no memo of hashes", cloned, peerCheck)

	one, ten := b.firstRun(ourLayout, each).called(large), b.firstRun(ourLayout, 10*each)
	floor, tenFloor := b.onlyWriting(each).called(large), b.onlyWriting(10*each)
	b.race(slowRounds, one, ten, floor, tenFloor)
	b.add("First `generate`, "+huge, ten, one, tenfold, under(200))
	b.add("Only making those files", tenFloor, floor)
	one, ten = one.again("generate", "--check").called(large), ten.again("generate", "--check")
	b.race(mediumRounds, one, ten)
	b.add("`generate --check`, "+huge, ten, one, tenfold, under(200))

	edited, unedited := first.ours.again("generate"), first.ours.again("generate").called("nothing changed")
	edited.before = func(t *trial) { b.append(filepath.Join(t.dir, ".trellis/agents/agent-0.md"), "One more line.\n") }
	b.race(mediumRounds, edited, unedited)
	b.add("`generate` with one edited among "+large, edited, unedited)

	b.growth("`generate --diff` with every output new", slowRounds, each, func(each int) *trial {
		return ours(b.source(ourLayout, each), "generate", "--diff").
			printing(fmt.Sprint("+name: agent-", each-1)).called(count(each*kinds, "sources"))
	}, under(200))
	b.growth("`generate` after rewording permission rules", slowRounds, b.scaled(600), b.rewording)

	first = b.firstBesidePeer(smallEach, small, 70)
	check, peerCheck = first.ours.again("generate", "--check"), first.peer.again("generate", "--check")
	b.race(briefRounds, check, peerCheck)
	b.add("`generate --check`, "+small, check, peerCheck, fasterBy(100))
}

type pair struct{ ours, peer *trial }

// firstBesidePeer times the first run of both tools, and its floor.
func (b *bench) firstBesidePeer(each int, size string, target float64) pair {
	first, peer, floor := b.firstRun(ourLayout, each), b.firstRun(rulesyncLayout, each), b.onlyWriting(each)
	b.race(mediumRounds, first, peer, floor)
	b.hasOutputs(each, first, peer)
	b.add("First `generate`, "+size, first, peer, fasterBy(target))
	b.add("The same, beside its floor", first, floor)
	return pair{first, peer}
}

// rewording changes every other rule of three lists before each run.
func (b *bench) rewording(rules int) *trial {
	dir, round := b.source(ourLayout, 1), 0
	t := ours(dir, "generate").printing(".claude/settings.json").called(count(rules, "rules"))
	t.before = func(*trial) {
		round++
		var source strings.Builder
		for _, effect := range []string{"allow", "ask", "deny"} {
			source.WriteString(effect + ":\n")
			for i := range max(rules/6, 1) {
				fmt.Fprintf(&source, "  - Bash(%[1]s%[2]d step%[3]d:*)\n  - Edit(/%[1]s/%[2]d/**)\n", effect, i, round)
			}
		}
		b.write(dir, ".trellis/permissions.yaml", source.String())
	}
	t.before(t)
	b.do(dir, "trellis-gen", "generate")
	return t
}

// firstRun generates in a new project each time, since a file system is slower
// where it has just deleted. It is nil for a tool that is left out.
func (b *bench) firstRun(l layout, each int) *trial {
	if l == rulesyncLayout && !b.rulesync {
		return nil
	}
	t := command("", l.program, "generate").called(l.program)
	t.before = func(t *trial) {
		t.dir = b.source(l, each)
		b.settle()
	}
	return t
}

// again is another command of the same program, in the project of its last run.
func (t *trial) again(args ...string) *trial {
	if t == nil {
		return nil
	}
	return command(t.dir, append(t.args[:1:1], args...)...).called(t.args[0])
}

// hasOutputs makes sure that the tools did generate, by their last agent.
func (b *bench) hasOutputs(each int, trials ...*trial) {
	for _, t := range trials {
		if t != nil {
			_, err := os.Stat(filepath.Join(t.dir, fmt.Sprintf(".claude/agents/agent-%d.md", each-1)))
			b.check(err)
		}
	}
}

// generated makes a project whose outputs are up to date.
func (b *bench) generated(each int) string {
	dir := b.source(ourLayout, each)
	b.do(dir, "trellis-gen", "generate")
	return dir
}

// onlyWriting makes files with the names and sizes of our outputs, in a new project each time.
func (b *bench) onlyWriting(each int) *trial {
	var list strings.Builder
	b.check(fs.WalkDir(os.DirFS(b.generated(each)), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ourLayout.dir || name == ".git" {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintf(&list, "%d\t%s\n", info.Size(), name)
		}
		return err
	}))
	t := b.firstRun(ourLayout, each).called("only making the files")
	t.args, t.stdin = []string{"floor"}, list.String()
	return t
}

func sourceGroup(b *bench) {
	each := b.scaled(largeEach)
	large, huge := count(each*kinds, "sources"), count(10*each*kinds, "sources")
	dir, tenTimes := b.source(ourLayout, each), b.source(ourLayout, 10*each)
	for _, line := range []string{"validate", "explain", "explain --platform claude"} {
		one, ten := ours(dir, strings.Fields(line)...).called(large), ours(tenTimes, strings.Fields(line)...).called(huge)
		b.race(slowRounds, one, ten)
		b.addGrowth("`"+line+"`", one, ten)
	}
	for _, line := range []string{"explain", "channel spawn review --agent"} {
		b.quickJob("Completing `"+line+"`", completion(dir, line, "agent-0").called(large),
			completion(tenTimes, line, "agent-0").called(huge), atMost(10))
	}

	one := b.importRun(each, "trellis-gen", "import", "--from", "claude").called(large)
	ten := b.importRun(10*each, "trellis-gen", "import", "--from", "claude")
	var peer *trial
	if b.rulesync {
		const features = "rules,commands,subagents,skills"
		peer = b.importRun(each, "rulesync", "import", "--targets", "claudecode", "--features", features).called("rulesync")
	}
	b.race(slowRounds, one, peer, ten)
	_, err := os.Stat(filepath.Join(one.dir, ".trellis/agents/agent-0.md"))
	b.check(err)
	b.add("`import --from claude`, "+large, one, peer, fasterBy(12))
	b.add("`import --from claude`, "+huge, ten, one, tenfold)
}

// completion asks for the word after a line, as a shell does.
func completion(dir, line, offering string) *trial {
	return ours(dir, slices.Concat([]string{"__complete"}, strings.Fields(line), []string{""})...).printing(offering)
}

// importRun gives each run a new project that holds only Claude Code's files.
func (b *bench) importRun(each int, args ...string) *trial {
	native := ourLayout
	native.dir, native.configFile, native.config = ".claude", "README.md", ""
	t := command("", args...)
	t.before = func(t *trial) {
		t.dir = b.source(native, each)
		b.settle()
	}
	return t
}
