package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// assetsEach is how many skills share the bytes of a workload, each in one file.
const assetsEach = 4

func largeFilesGroup(b *bench) {
	size := b.scaled(20)
	assets := func(megabytes int) string { return count(megabytes, "MB of assets") }

	projects := map[int]string{}
	b.growth("First `generate`", slowRounds, size, func(megabytes int) *trial {
		t := ours("", "generate").printing("created").called(assets(megabytes))
		t.before = func(t *trial) {
			t.dir = b.inPlaceOf(t.dir)
			b.write(t.dir, ".trellis/config.yaml", "platforms: [claude, codex]\nbuiltin: false\n")
			b.writeAssets(t.dir, ".trellis/", megabytes)
			projects[megabytes] = t.dir
		}
		return t
	}, under(100))
	b.growth("`generate --check`", slowRounds, size, func(megabytes int) *trial {
		return ours(projects[megabytes], "generate", "--check").called(assets(megabytes))
	}, under(100))
	b.growth("`import`", slowRounds, size, func(megabytes int) *trial {
		t := ours("", "import", "--from", "claude").printing(count(assetsEach, "skills")).called(assets(megabytes))
		t.before = func(t *trial) {
			t.dir = b.inPlaceOf(t.dir)
			b.writeAssets(t.dir, ".claude/", megabytes)
		}
		return t
	}, under(100))

	// The memory of these rows includes git's, on both sides of the transfer.
	b.growth("`pack add`", slowRounds, size, func(megabytes int) *trial {
		pack := b.repository()
		b.do(pack, "git", "config", "core.compression", "0") // random bytes get no smaller
		b.writeAssets(pack, "", megabytes)
		b.commitAll(pack)
		t := ours("", "pack", "add", pack, "--name", "team").printing(count(assetsEach, "skills")).called(assets(megabytes))
		t.before = func(t *trial) {
			t.dir = b.inPlaceOf(t.dir)
			b.write(t.dir, ".trellis/config.yaml", "platforms: [claude]\nbuiltin: false\n")
			projects[megabytes] = t.dir
		}
		return t
	}, under(100))
	for _, job := range [][2]string{{"list", "team"}, {"outdated", "up to date"}} {
		b.growth("`pack "+job[0]+"`", slowRounds, size, func(megabytes int) *trial {
			return ours(projects[megabytes], "pack", job[0]).printing(job[1]).called(assets(megabytes))
		}, under(100))
	}
}

// inPlaceOf makes a new repository and deletes an old one, so that the disk does not fill.
func (b *bench) inPlaceOf(old string) string {
	b.check(os.RemoveAll(old))
	return b.repository()
}

// writeAssets writes skills below a prefix, each with one large file of random bytes.
func (b *bench) writeAssets(dir, prefix string, megabytes int) {
	data := make([]byte, megabytes*megabyte/assetsEach)
	random := rand.NewChaCha8([32]byte{byte(b.seed)})
	for i := range assetsEach {
		skill := fmt.Sprintf("%sskills/skill-%d", prefix, i)
		b.write(dir, skill+"/SKILL.md", fmt.Sprintf("---\nname: skill-%d\ndescription: Uses a model.\n---\nLoad model.bin.\n", i))
		_, _ = random.Read(data) // it cannot fail
		b.check(os.WriteFile(filepath.Join(dir, skill, "model.bin"), data, 0o666))
	}
	b.settle()
}
