package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func scopesGroup(b *bench) {
	folders := b.scaled(100)
	projects := map[int]string{}
	b.growth("First `generate`", slowRounds, folders, func(folders int) *trial {
		t := ours("", "generate").printing("created").called(count(folders, "folders"))
		t.before = func(t *trial) {
			t.dir = b.monorepo(folders)
			projects[folders] = t.dir
			b.settle()
		}
		return t
	})
	b.growth("`generate --check`", slowRounds, folders, func(folders int) *trial {
		return ours(projects[folders], "generate", "--check").called(count(folders, "folders"))
	})
	b.scopedText(folders, projects)
	b.personal()
}

// monorepo makes a project in which each package has instructions, a scoped rule and a skill.
func (b *bench) monorepo(folders int) string {
	dir, w := b.source(ourLayout, 1), b.writer()
	for i := range folders {
		folder := fmt.Sprint("packages/p", i)
		b.write(dir, folder+"/src/main.go", "package main\n")
		put := func(file, content string) { b.write(dir, ".trellis/folders/"+folder+"/"+file, content) }
		put("instructions.md", w.prose(1500))
		put("rules/style.md", fmt.Sprintf("---\npaths: [\"src/**\"]\n---\nStyle of part %d.\n\n%s", i, w.prose(800)))
		put(fmt.Sprintf("skills/release-%d/SKILL.md", i), "---\ndescription: "+w.words(14)+"\n---\n"+w.prose(2000))
	}
	return dir
}

// scopedText times the hook that sends a rule with the first call that touches one of its files.
func (b *bench) scopedText(folders int, projects map[int]string) {
	conversations := 0
	reading := func(folders int, file string) *trial {
		t := hook(projects[folders], "codex", "PostToolUse", shellCall("cat "+file)).called(count(folders, "folders"))
		payload := t.stdin
		t.before = func(t *trial) { // a conversation gets each text once
			conversations++
			t.stdin = strings.Replace(payload, jsonText(conversation), jsonText(fmt.Sprint("talk-", conversations)), 1)
		}
		return t
	}
	hit := func(folders int) *trial {
		return reading(folders, fmt.Sprintf("packages/p%d/src/main.go", folders-1)).printing(fmt.Sprint("Style of part ", folders-1))
	}
	miss := func(folders int) *trial { return reading(folders, "README.md").silently() }
	b.quickJob("Scoped-text hook, sending a rule", hit(folders), hit(10*folders), atMost(8))
	b.quickJob("Scoped-text hook, with no rule to send", miss(folders), miss(10*folders), atMost(6))
}

// personal times a person's own source, and the hook that it registers for all projects.
func (b *bench) personal() {
	const source = ".config/trellis-gen"
	own := ourLayout
	own.dir, own.configFile, own.config = source, source+"/config.yaml", "platforms: [claude, codex, gemini, opencode, pi]\n"
	each, homes := b.scaled(25), map[int]string{}
	b.growth("First `generate -g`", slowRounds, each, func(each int) *trial {
		t := ours("", "generate", "-g").printing("created").called(count(each*kinds, "sources"))
		t.before = func(t *trial) {
			t.home = b.source(own, each)
			b.check(os.RemoveAll(filepath.Join(t.home, ".git")))
			b.write(t.home, source+"/permissions.yaml", `deny: ["Bash(shred:*)"]`)
			t.dir, homes[each] = t.home, t.home
			b.settle()
		}
		return t
	})

	project, elsewhere := b.workflowProject(1, 1), b.repository()
	below := filepath.Join(project, "src")
	b.write(below, "main.go", "package main\n")
	call := func(dir, line string, each int) *trial {
		b.write(homes[each], ".gemini/trustedFolders.json", jsonText(object{project: "TRUST_FOLDER"}))
		t := hook(dir, "gemini", "PreToolUse", object{"tool_name": "run_shell_command", "tool_input": object{"command": line}})
		t.args = append(t.args, "--user")
		return t.atHome(homes[each]).called(count(each*kinds, "personal sources"))
	}
	outside := func(each int) *trial { return call(elsewhere, "go test ./...", each).silently() }
	inside := func(each int) *trial { return call(below, "git push --force", each).printing("The project denies") }
	b.quickJob("User-level hook outside a project", outside(each), outside(10*each), atMost(6))
	b.quickJob("User-level hook, denying in a project's sub-folder", inside(each), inside(10*each), atMost(8))
}
