package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const rareWord = "backoff"

func memGroup(b *bench) {
	megabytes := max(b.scaled(1000), 10)
	dir, size := b.repository(), count(megabytes, "MB of logs")
	home, smallHome := b.logs(dir, megabytes), b.logs(dir, megabytes/10)
	search := func(home, word string) *trial { return ours(dir, "mem", "search", word).printing(word).atHome(home) }
	grep := func(word string) *trial {
		return command(filepath.Join(home, ".claude"), "grep", "-ric", word, ".").called("`grep -ric`")
	}
	rare, rareFloor := search(home, rareWord), grep(rareWord)
	common, commonFloor := search(home, "failure"), grep("failure")
	tenth := search(smallHome, rareWord).called(count(megabytes/10, "MB"))
	b.race(slowRounds, rare, rareFloor, common, commonFloor, tenth)
	b.add("`mem search` for a rare word, "+size, rare, rareFloor, atMost(3), under(100))
	b.add("`mem search` for a word that most turns hold, "+size, common, commonFloor, atMost(3), under(100))
	b.add("The rare word, beside a tenth of the logs", rare, tenth, tenfold)

	least := b.scaled(20)
	homes := map[int]string{least: b.longConversation(dir, least), 10 * least: b.longConversation(dir, 10*least)}
	for _, line := range []string{"mem extract", "mem extract --json"} {
		b.growth("`"+line+"`", slowRounds, least, func(megabytes int) *trial {
			return ours(dir, append(strings.Fields(line), "long")...).
				printing(rareWord).atHome(homes[megabytes]).called(count(megabytes, "MB of dialogue"))
		}, under(100))
	}
}

// longConversation makes a home folder with one log, called "long", that is all dialogue.
func (b *bench) longConversation(project string, megabytes int) string {
	home, w := b.newPath(), b.writer()
	var part strings.Builder
	for part.Len() < megabyte {
		part.WriteString(logRecord(project, "long", "user", w.words(30)))
		part.WriteString(logRecord(project, "long", "assistant", []textBlock{{"text", w.prose(w.IntN(6000) + 1)}}))
	}
	b.write(home, logFile(project, "long"), strings.Repeat(part.String(), megabytes)+logRecord(project, "long", "user", rareWord))
	return home
}

// logRecord has its keys in the client's order, since reading is quicker in some orders.
func logRecord(project, id, role string, content any) string {
	return fmt.Sprintf(`{"isSidechain":false,"type":%[1]q,"message":{"role":%[1]q,"content":%s},`+
		`"timestamp":"2026-03-01T12:00:00.000Z","cwd":%s,"sessionId":%q}`+"\n", role, jsonText(content), jsonText(project), id)
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func logFile(project, id string) string {
	return ".claude/projects/" + strings.NewReplacer("/", "-", ".", "-", "_", "-").Replace(project) + "/" + id + ".jsonl"
}

// logs makes a home folder with Claude Code's logs of a project. As in real
// ones, most of the bytes are tool results.
func (b *bench) logs(project string, megabytes int) string {
	home, w := b.newPath(), b.writer()
	results := make([]string, 64)
	for i := range results {
		results[i] = w.prose(200 + w.IntN(12_000))
	}
	for n, left := 0, megabytes*megabyte; left > 0 && b.err == nil; n++ {
		id := fmt.Sprintf("%08x-0000-4000-8000-%012d", w.Uint32(), n)
		var log strings.Builder
		record := func(role string, content any) { log.WriteString(logRecord(project, id, role, content)) }
		for size := min(left, 50_000+w.IntN(4*megabyte)); log.Len() < size; {
			record("user", w.words(30))
			for range 1 + w.IntN(8) {
				record("assistant", []textBlock{{"text", w.words(60)}})
				record("assistant", []object{{"type": "tool_use", "name": "Bash", "input": object{"command": w.words(8)}}})
				record("user", []object{{"type": "tool_result", "content": results[w.IntN(len(results))]}})
			}
		}
		if n%20 == 0 {
			record("user", "retry with "+rareWord)
		}
		b.write(home, logFile(project, id), log.String())
		left -= log.Len()
	}
	return home
}
