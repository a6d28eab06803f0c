package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func channelGroup(b *bench) {
	dir := b.repository()
	b.do(dir, "trellis-gen", "init", "--platforms", "claude", "--no-workflow")
	for i, events := range []int{1000, b.scaled(1_000_000)} {
		name, size := fmt.Sprint("log-", i), ", "+count(events, "events")
		log := b.channel(dir, name, events)

		wait := ours(dir, "channel", "wait", name, "--as", "main", "--kind", "message", "--timeout", "10s", "--since", "").
			printing("wake up")
		wait.before = func(t *trial) { t.args[len(t.args)-1] = strconv.Itoa(events) }
		wait.trigger = func() {
			events++
			b.append(log, message(events, "wake up"))
		}
		b.race(briefRounds, wait)

		send := ours(dir, "channel", "send", name, "--as", "main", "hello there").printing("hello there")
		last, empty := ours(dir, "channel", "messages", name, "--last", "1").printing("hello there"), emptyProgram()
		b.race(quickRounds, send, last, empty)
		b.add("`channel send`"+size, send, empty, atMost(7))
		b.add("`channel messages --last 1`"+size, last, empty, atMost(7))
		b.add("From an append until `channel wait` has exited"+size, wait, nil, within(5*time.Millisecond))
	}

	const more = 98
	for i := range more {
		b.channel(dir, fmt.Sprint("other-", i), 1000)
	}
	list, empty := ours(dir, "channel", "list", "--scope", "global").printing("other-0"), emptyProgram()
	b.race(mediumRounds, list, empty)
	b.add("`channel list`, those two and "+count(more, "more of 1,000 events"), list, empty)
	b.idleSupervisor(dir)
	b.status()
	b.workersChanges()
}

func (b *bench) channelFile(name, file string) string {
	return filepath.Join(b.home, ".trellis", "channels", "_global", name, file)
}

// channel makes a channel of so many events, and returns its log.
func (b *bench) channel(dir, name string, events int) string {
	b.do(dir, "trellis-gen", "channel", "create", name, "--scope", "global")
	log, w := b.channelFile(name, "events.jsonl"), b.writer()
	var batch strings.Builder
	for seq := 2; seq <= events && b.err == nil; seq++ {
		if batch.WriteString(message(seq, w.words(20))); batch.Len() > megabyte || seq == events {
			b.append(log, batch.String())
			batch.Reset()
		}
	}
	return log
}

func message(seq int, words string) string {
	return fmt.Sprintf(`{"kind":"message","by":"peer","text":"%s","origin":"cli","seq":%d,"ts":"%s"}`+"\n",
		words, seq, time.Now().UTC().Format("2006-01-02T15:04:05.000Z"))
}

// idleSupervisor reads the memory that an idle worker costs besides its client.
func (b *bench) idleSupervisor(dir string) {
	const name, worker = "log-0", "idle"
	b.do(dir, "trellis-gen", "channel", "spawn", name, "--provider", "claude", "--as", worker)
	if b.err != nil {
		return
	}
	defer func() {
		_, err := output(b.command(dir, "trellis-gen", "channel", "kill", name, "--as", worker))
		b.check(err)
	}()
	time.Sleep(2 * time.Second)
	pid, err := os.ReadFile(b.channelFile(name, worker+".pid"))
	b.check(err)
	supervisor, all := new(trial), new(trial)
	for line := range strings.Lines(b.do(dir, "ps", "-A", "-ww", "-o", "pid=", "-o", "rss=", "-o", "args=")) {
		if fields := strings.Fields(line); len(fields) > 2 && strings.HasSuffix(fields[2], b.path("trellis-gen")) {
			kilobytes, err := strconv.ParseInt(fields[1], 10, 64)
			b.check(err)
			if all.peak += kilobytes << 10; fields[0] == strings.TrimSpace(string(pid)) {
				supervisor.peak = kilobytes << 10
			}
		}
	}
	b.add("An idle supervisor", supervisor, nil, under(20))
	if all.peak > supervisor.peak {
		b.add("With the process that cleans up after it; shared pages count twice", all, nil)
	}
}

// workerName is this program's name when it stands in for a client.
const workerName = "claude"

// idleWorker answers the supervisor's greeting, and then waits.
func idleWorker() error {
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var request struct {
			ID string `json:"request_id"`
		}
		if err := in.Decode(&request); err != nil {
			return err
		}
		fmt.Println(jsonText(object{"type": "control_response", "response": object{"subtype": "success", "request_id": request.ID}}))
	}
	return nil
}
