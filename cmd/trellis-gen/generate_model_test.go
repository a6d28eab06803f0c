package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/gitconflict"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
)

var (
	modelSeed = flag.Uint64("model.seed", 1, "the first seed of TestRandomWeeksLoseNothing")
	modelTime = flag.Duration("model.time", 0, "how long TestRandomWeeksLoseNothing tries further seeds")
)

// TestRandomWeeksLoseNothing plays random sequences of what a team does to a repository.
// Everything that a user writes holds a word that occurs nowhere else, and each of our commands
// is checked for the words that it took away.
func TestRandomWeeksLoseNothing(t *testing.T) {
	t.Parallel()
	const quickCount, steps = 4, 20
	count := 0
	for start := time.Now(); count < quickCount && *modelTime == 0 || time.Since(start) < *modelTime; count++ {
		seed := *modelSeed + uint64(count)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWeek(t, seed)
			for range steps {
				w.step()
			}
			w.settle()
		})
	}
	t.Logf("%d sequences of %d steps", count, steps)
}

// The start of a word says where a user wrote it.
const (
	inSource = "wsource"
	inOutput = "wedit" // a hand edit of a generated file
	inText   = "wtext" // outside our block
	inOwn    = "wteam" // a file or settings entry of the team's
)

var wordPattern = regexp.MustCompile(`w(source|edit|text|team)\d{3}`)

type week struct {
	changingProject
	random    *rand.Rand
	home      string
	words     int
	formatted bool
	imported  bool
	// lagging is set once a clean merge may leave outputs to write: ignored ones, or another platform's.
	lagging bool
	// importedTwice is set once two merged branches have imported the same thing. Reverting one of those
	// imports deletes the source, and the other still makes the original ours.
	importedTwice bool
	story         []string
}

func newWeek(t *testing.T, seed uint64) *week {
	w := &week{changingProject: changingProject{t, t.TempDir()}, random: rand.New(rand.NewPCG(seed, 0)), home: t.TempDir()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to repeat, pass -model.seed=%d\n%s", seed, strings.Join(w.story, "\n"))
		}
	})
	outputs := w.pick("committed", "committed", "ignored")
	w.note("outputs: %s", outputs)
	w.lagging = outputs == "ignored"
	w.write(".trellis/config.yaml", "platforms: [claude, codex, opencode]\nbuiltin: false\noutputs: "+outputs+"\n")
	w.write(".trellis/.gitattributes", w.pick("generated.lock merge=union\n", "generated.lock merge=union\n", ""))
	w.write(".trellis/mcp.yaml", "servers:\n  first: {command: first}\n")
	w.write(".trellis/permissions.yaml", "deny:\n  - WebSearch\n")
	for range 3 {
		w.editSource()
		w.editTeamsPart()
	}
	w.settle()
	if place := w.random.IntN(8); place > 0 { // otherwise there is no repository, and git's steps fail
		w.git("init -q -b a")
		w.commit()
		w.git("branch b")
		if place <= 2 {
			tree := filepath.Join(t.TempDir(), "tree")
			w.git("checkout -q --detach")
			w.git("worktree add -q " + tree + " a")
			w.root = tree
		}
	}
	return w
}

func (w *week) step() {
	steps := []func(){
		w.editSource, w.editSource, w.editSource, w.editTeamsPart, w.editTeamsPart, w.editOutput, w.format,
		w.changePlatforms, w.importAll, w.revertEarlierImport, w.kill,
		w.switchBranch, w.switchBranch, w.combine, w.diverge, w.diverge, w.undo, w.undo,
	}
	steps[w.random.IntN(len(steps))]()
	switch w.random.IntN(6) {
	case 0:
		w.settle()
	case 1, 2, 3:
		w.settle()
		w.commit()
	}
}

func (w *week) note(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

func (w *week) pick(choices ...string) string { return choices[w.random.IntN(len(choices))] }

// pickFile returns one of the files that match, or "".
func (w *week) pickFile(pattern string) string {
	names, _ := fs.Glob(os.DirFS(w.root), pattern)
	if names == nil {
		return ""
	}
	return w.pick(names...)
}

func (w *week) newWord(kind string) string {
	w.words++
	return fmt.Sprintf("%s%03d", kind, w.words)
}

func (w *week) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.root, name))
	return string(content)
}

func (w *week) save(name, content string) {
	w.note("save %s, with the words up to %d", name, w.words)
	w.write(name, content)
}

func (w *week) start(program, args string) (*exec.Cmd, *bytes.Buffer) {
	cmd, output := exec.Command(program, strings.Fields(args)...), new(bytes.Buffer)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.root, output, output
	cmd.Env = slices.Concat(gitIdentity(), cleanEnv(os.Getenv("PATH"), w.home), []string{"GIT_EDITOR=true"})
	if err := cmd.Start(); err != nil {
		w.Fatal(err)
	}
	return cmd, output
}

func (w *week) run(program, args string) (output string, ok bool) {
	cmd, printed := w.start(program, args)
	ok = cmd.Wait() == nil
	return printed.String(), ok
}

func (w *week) git(args string) bool {
	_, ok := w.run("git", args)
	w.note("git %s: %v", args, ok)
	return ok
}

func (w *week) commit() {
	w.git("add -A")
	w.git("commit -qm step")
}

func (w *week) editSource() {
	word := w.newWord(inSource)
	insert := func(name, after, line string) { w.save(name, strings.Replace(w.read(name), after, after+line, 1)) }
	switch w.random.IntN(7) {
	case 0:
		w.save(".trellis/agents/"+word+".md", "---\ndescription: Helps.\n---\nHelp.\n")
	case 1:
		if name := w.pickFile(".trellis/agents/*.md"); name != "" {
			w.save(name, w.read(name)+word+"\n")
		}
	case 2:
		if name := w.pickFile(".trellis/*/" + inSource + "*.md"); name != "" {
			w.note("remove %s: %v", name, os.Remove(filepath.Join(w.root, name)))
		}
	case 3:
		w.save(".trellis/rules/"+word+".md", "Mind "+word+".\n")
	case 4:
		insert(".trellis/mcp.yaml", "servers:\n", "  "+word+": {command: serve}\n")
	case 5:
		insert(".trellis/permissions.yaml", "deny:\n", "  - Bash("+word+":*)\n")
	case 6:
		name := w.pick(".trellis/mcp.yaml", ".trellis/permissions.yaml")
		line := regexp.MustCompile(".*" + inSource + `.*[})]\n`).FindString(w.read(name))
		w.save(name, strings.Replace(w.read(name), line, "", 1))
	}
}

func (w *week) editTeamsPart() {
	word := w.newWord(inOwn)
	addEntry := func(name string, entry merge.Entry) {
		result, err := merge.Apply(name, merge.JSON, []byte(w.read(name)), []merge.Entry{entry}, nil, false)
		if err != nil {
			w.Fatal(err)
		}
		w.save(name, string(result.Content))
	}
	switch w.random.IntN(5) {
	case 0:
		w.save("AGENTS.md", w.newWord(inText)+"\n"+w.read("AGENTS.md"))
	case 1:
		addEntry(".mcp.json", merge.Entry{Path: []string{"mcpServers", word}, Value: map[string]string{"command": "serve"}})
	case 2:
		addEntry(".claude/settings.json", merge.Entry{Path: []string{"permissions", "deny"}, Value: "Bash(" + word + ":*)", Element: true})
	case 3:
		w.save(".claude/agents/"+word+".md", "---\nname: "+word+"\ndescription: Ours.\n---\nDo it.\n")
	case 4:
		w.save(".claude/skills/"+word+"/SKILL.md", "---\nname: "+word+"\ndescription: Ours.\n---\nRun it.\n")
		w.save(".claude/skills/"+word+"/run.py", "# "+w.newWord(inOwn)+"\n")
	}
}

func (w *week) editOutput() {
	if name := w.pickFile(".claude/agents/*.md"); name != "" {
		w.save(name, w.read(name)+w.newWord(inOutput)+"\n")
	}
}

func (w *week) format() {
	w.formatted = true
	name := w.pick(".mcp.json", ".claude/settings.json", "opencode.json")
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(w.read(name)), "", w.pick("\t", "    ")) == nil {
		w.save(name, indented.String())
	}
	if name := w.pickFile(".claude/agents/*.md"); name != "" {
		w.save(name, strings.Replace(w.read(name), "\n---\n", "\n---\n\n", 1))
	}
}

func (w *week) changePlatforms() {
	const config = ".trellis/config.yaml"
	list := "[claude, codex, " + w.pick("opencode", "gemini, cursor", "kilo, copilot", "kiro, droid, pi") + "]"
	w.lagging = true
	w.save(config, regexp.MustCompile(`\[claude.*\]`).ReplaceAllString(w.read(config), list))
}

func (w *week) importAll() {
	w.imported = true
	w.ours("import")
}

// revertEarlierImport imports twice, and takes the first one back if git can do that by itself.
func (w *week) revertEarlierImport() {
	for range 2 {
		w.editTeamsPart()
		w.settle()
		w.commit()
		w.importAll()
		w.commit()
	}
	if _, hasParent := w.run("git", "rev-parse --verify HEAD~3"); hasParent && !w.git("revert --no-edit HEAD~2") {
		w.git("revert --abort")
	}
}

func (w *week) switchBranch() {
	if w.random.IntN(4) > 0 {
		w.settle()
		w.commit()
	}
	if !w.git("checkout -q a --") || w.random.IntN(2) == 0 {
		w.git("checkout -q b --")
	}
}

func (w *week) undo() {
	commands := w.pick("reset -q --hard", "reset -q --hard; clean -qfd", "reset -q --hard HEAD~1", "stash -q", "stash -qu",
		"checkout -q .trellis; clean -qfd .trellis")
	for command := range strings.SplitSeq(commands, "; ") {
		w.git(command)
	}
}

func (w *week) otherBranch() string {
	if branch, _ := w.run("git", "branch --show-current"); branch == "a\n" {
		return "b"
	}
	return "a"
}

// diverge changes the source on both branches, and brings them together.
func (w *week) diverge() {
	for range 2 {
		w.settle()
		w.commit()
		w.git("checkout -q " + w.otherBranch() + " --")
		w.editSource()
		w.editSource()
	}
	w.combine()
}

// combine merges, rebases, picks or reverts, and deals with conflicts as a user would.
func (w *week) combine() {
	w.settle()
	w.commit()
	other, earlier := w.otherBranch(), w.pick("HEAD", "HEAD~1")
	command := w.pick("merge "+other, "merge "+other, "rebase "+other, "cherry-pick "+other, "revert --no-edit "+earlier)
	if _, hasParent := w.run("git", "rev-parse --verify "+earlier+"~1"); !hasParent { // the first commit made the project
		command = "merge " + other
	}
	verb, _, _ := strings.Cut(command, " ")
	if w.git(command) && verb == "merge" && !w.lagging && !w.imported {
		if output, ok := w.run("trellis-gen", "generate --check --diff"); !ok {
			w.Fatalf("the check fails after a clean merge:\n%s", output)
		}
	}
	for ; ; w.git(verb + " --continue") {
		unmerged, inGit := w.run("git", "diff --name-only --diff-filter=U")
		if unmerged == "" || !inGit {
			w.git(verb + " --abort") // it may have stopped at a commit that became empty
			return
		}
		for _, name := range strings.Fields(unmerged) {
			if strings.HasPrefix(name, ".trellis/") && name != ".trellis/generated.lock" && name != ".trellis/policy.json" {
				w.save(name, regexp.MustCompile(`(?m)^(<{7}|={7}|>{7}).*\n`).ReplaceAllString(w.read(name), ""))
			}
		}
		if _, valid := w.run("trellis-gen", "validate"); !valid {
			w.git(verb + " --abort")
			return
		}
		w.settle()
		w.git("add -A")
	}
}

// kill ends a run at some moment after it has begun to write.
func (w *week) kill() {
	w.editSource()
	command, delay := w.pick("generate", "generate", "import"), time.Duration(w.random.IntN(3000))*time.Microsecond
	w.imported = w.imported || command == "import"
	sign := filepath.Join(w.root, ".trellis/.runtime", w.pick("generated", strings.Replace(command, "generate", "generated", 1))+".pending")
	w.watchWords("killed "+command, func() {
		cmd, _ := w.start("trellis-gen", command)
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for _, err := os.Stat(sign); err != nil && len(ended) == 0; _, err = os.Stat(sign) {
			time.Sleep(100 * time.Microsecond)
		}
		time.Sleep(delay)
		_ = cmd.Process.Kill() // it may have finished
		w.note("kill %s: %v", command, <-ended)
	})
	if shown, _ := w.run("git", "status --porcelain -uall"); strings.Contains(shown, ".tmp") || strings.Contains(shown, ".runtime") {
		w.Fatalf("the killed run left litter:\n%s", shown)
	}
}

var (
	namedFile     = regexp.MustCompile("`trellis-gen generate --force (\\S+)`")
	namedConflict = regexp.MustCompile(`(?m)^(\S+):\d+:\d+: the file holds an unresolved git conflict`)
)

// settle generates, takes the steps that the messages name, and expects a check to pass.
func (w *week) settle() {
	output, ok := w.ours("generate")
	if conflicts := namedConflict.FindAllStringSubmatch(output, -1); conflicts != nil {
		for _, named := range conflicts {
			w.resolveByHand(named[1])
		}
		output, ok = w.ours("generate")
	}
	var files []string
	for _, named := range namedFile.FindAllStringSubmatch(output, -1) {
		files = append(files, named[1])
	}
	if files != nil && w.random.IntN(2) == 0 {
		w.imported = true
		w.ours("import " + strings.Join(files, " "))
		output, ok = w.ours("generate")
	}
	if files != nil && !ok {
		output, ok = w.ours("generate --force " + strings.Join(files, " "))
	}
	if ok {
		output, ok = w.run("trellis-gen", "generate --check")
	}
	if !ok {
		w.Fatalf("the named steps did not lead to a passing check:\n%s", output)
	}
}

func (w *week) resolveByHand(name string) {
	content := w.read(name)
	file := gitconflict.Parse([]byte(content))
	if !w.formatted && !w.imported && !strings.Contains(content, inOwn) && !strings.Contains(content, inText) {
		w.Fatalf("a conflict in what is wholly ours was not mended:\n%s", content)
	}
	resolved := string(file.Ours())
	if _, broken := block.Find(name, file.Ours()); broken != nil || strings.HasSuffix(name, ".json") && !json.Valid(file.Ours()) {
		resolved, _ = w.run("git", "show :2:"+name)
	}
	w.save(name, resolved)
}

// ours runs one of our commands.
func (w *week) ours(args string) (output string, ok bool) {
	w.watchWords(args, func() {
		output, ok = w.run("trellis-gen", args)
		w.note("trellis-gen %s: %v\n\t%s", args, ok, strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n\t"))
	})
	return output, ok
}

// watchWords fails if a command takes away what a user wrote. No word may be gone from both disk
// and git. The team's own files and entries must also stay where the clients read them, since no
// step deletes their source; so must its text, until an import has moved that.
func (w *week) watchWords(command string, do func()) {
	before := w.wordsByPlace()
	w.noteImportedTwice()
	do()
	after := w.wordsByPlace()
	for _, word := range slices.Sorted(maps.Keys(before)) {
		mustStay := strings.HasPrefix(word, inOwn) || strings.HasPrefix(word, inText) && !w.imported
		switch {
		case before[word].source && !after[word].source:
			w.Fatalf("%s took %s out of the source", command, word)
		case mustStay && !w.importedTwice && before[word].clients && !after[word].clients:
			w.Fatalf("%s took %s away from the clients", command, word)
		case !strings.HasPrefix(word, inSource) && before[word].clients && after[word] == places{}:
			if commit, ok := w.run("git", "log --all -1 --format=%h -S"+word); !ok || commit == "" {
				w.Fatalf("after %s, %s is gone from both disk and git", command, word)
			}
		}
	}
}

func (w *week) noteImportedTwice() {
	receipts, _ := fs.Glob(os.DirFS(w.root), ".trellis/imported/*")
	listed := map[lock.Record]bool{}
	for _, receipt := range receipts {
		for _, record := range lock.Parse([]byte(w.read(receipt))).Records {
			w.importedTwice = w.importedTwice || listed[record]
			listed[record] = true
		}
	}
}

// places says where a word is. Clients counts the files in which the team writes.
type places struct{ source, clients, elsewhere bool }

func (w *week) wordsByPlace() map[string]places {
	words := map[string]places{}
	err := fs.WalkDir(os.DirFS(w.root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == ".git" || name == ".trellis/imported"):
			return fs.SkipDir
		case entry.IsDir() || strings.Contains(name, "generated.") || name == ".trellis/policy.json" || entry.Name() == ".gitignore":
			return nil
		}
		for _, word := range wordPattern.FindAllString(w.read(name), -1) {
			at := words[word]
			switch {
			case strings.HasPrefix(name, ".claude/") || name == ".mcp.json" || name == "AGENTS.md":
				at.clients = true
			case strings.HasPrefix(name, ".trellis/") && !strings.HasPrefix(name, ".trellis/.runtime/"):
				at.source = true
			default:
				at.elsewhere = true
			}
			words[word] = at
		}
		return nil
	})
	if err != nil {
		w.Fatal(err)
	}
	return words
}
