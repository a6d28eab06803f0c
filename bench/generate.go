package main

import (
	"fmt"
	"os"
	"path/filepath"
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

	first, peer, tenTimes := b.firstRun(ourLayout, each), b.firstRun(rulesyncLayout, each), b.firstRun(ourLayout, 10*each)
	floor := b.copyOfOutputs(each)
	b.race(slowRounds, first, peer, floor, tenTimes)
	b.hasOutputs(each, first, peer)
	b.add("First `generate`, "+large, first, peer, fasterBy(20))
	b.add("The same, beside its floor", first, floor)
	b.add("First `generate`, "+huge, tenTimes, first.called(large), tenfold)

	same, peerSame := first.again("generate"), peer.again("generate")
	check, peerCheck := first.again("generate", "--check"), peer.again("generate", "--check")
	hugeCheck := tenTimes.again("generate", "--check")
	b.race(slowRounds, same, peerSame, check, peerCheck, hugeCheck)
	b.add("`generate` with nothing changed, "+large, same, peerSame, fasterBy(50), under(100))
	b.add("`generate --check`, "+large, check, peerCheck, fasterBy(50), under(100))
	b.add("`generate --check`, "+huge, hugeCheck, check.called(large), tenfold)

	edited, unedited := first.again("generate"), first.again("generate").called("nothing changed")
	edited.before = func(t *trial) { b.append(filepath.Join(t.dir, ".trellis/agents/agent-0.md"), "One more line.\n") }
	b.race(mediumRounds, edited, unedited)
	b.add("`generate` with one edited among "+large, edited, unedited)

	first, peer = b.firstRun(ourLayout, smallEach), b.firstRun(rulesyncLayout, smallEach)
	b.race(mediumRounds, first, peer)
	b.hasOutputs(smallEach, first, peer)
	b.add("First `generate`, "+small, first, peer, fasterBy(40))
	check, peerCheck = first.again("generate", "--check"), peer.again("generate", "--check")
	b.race(mediumRounds, check, peerCheck)
	b.add("`generate --check`, "+small, check, peerCheck, fasterBy(75))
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

func (b *bench) copyOfOutputs(each int) *trial {
	dir := b.generated(each)
	b.check(os.RemoveAll(filepath.Join(dir, ourLayout.dir)))
	b.check(os.RemoveAll(filepath.Join(dir, ".git")))
	t := command(dir, "cp", "-r", ".", "").called("`cp -r` of our outputs")
	t.before = func(t *trial) {
		t.args[len(t.args)-1] = b.newPath()
		b.settle()
	}
	return t
}

func sourceGroup(b *bench) {
	each := b.scaled(largeEach)
	large, huge := count(each*kinds, "sources"), count(10*each*kinds, "sources")
	dir, tenTimes := b.source(ourLayout, each), b.source(ourLayout, 10*each)
	for _, name := range []string{"validate", "explain"} {
		one, ten := ours(dir, name).called(large), ours(tenTimes, name)
		b.race(slowRounds, one, ten)
		b.add("`"+name+"`, "+large, one, nil)
		b.add("`"+name+"`, "+huge, ten, one, tenfold)
	}

	one := b.importRun(each, "trellis-gen", "import", "--from", "claude").called(large)
	ten := b.importRun(10*each, "trellis-gen", "import", "--from", "claude")
	var peer *trial
	if b.rulesync {
		peer = b.importRun(
			each,
			"rulesync",
			"import",
			"--targets",
			"claudecode",
			"--features",
			"rules,commands,subagents,skills",
		).called(
			"rulesync",
		)
	}
	b.race(slowRounds, one, peer, ten)
	_, err := os.Stat(filepath.Join(one.dir, ".trellis/agents/agent-0.md"))
	b.check(err)
	b.add("`import --from claude`, "+large, one, peer)
	b.add("`import --from claude`, "+huge, ten, one, tenfold)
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
