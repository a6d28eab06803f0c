package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const (
	ticketDir = trellisdir.Runtime + "/tickets"
	// ticketLife leaves a person time to approve the command.
	ticketLife = 30 * time.Minute
	// inFlight is how long a command that needs no approval takes to start.
	inFlight       = 2 * time.Second
	maxTickets     = 64 // for one command line
	maxTicketWords = 32
)

// A ticket says that a conversation is about to run this program once.
type ticket struct {
	Key   Key      `json:"key"`
	Words []string `json:"words"` // the arguments, from the command's name on
	// Outer lists the conversations that the client itself runs within.
	Outer     string    `json:"outer"`
	Ancestors []int     `json:"ancestors"` // of the hook's process, nearest first
	Issued    time.Time `json:"issued"`

	file string
}

// leaveTickets writes a ticket for each call of this program in a command line.
func leaveTickets(event *hook.Event, key Key) error {
	calls := ownCalls(event.Tool.Command, filepath.Base(os.Args[0]))
	if len(calls) == 0 {
		return nil
	}
	readTickets(event.Root) // sweeps those that have expired
	outer := join(fromEnvironment(event.Root, event.Platform.Name))
	t := ticket{Key: key, Outer: outer, Ancestors: ancestors(), Issued: time.Now()}
	for i, call := range calls[:min(len(calls), maxTickets)] {
		t.Words = call
		data, err := json.Marshal(t)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%d-%d-%d.json", t.Issued.UnixNano(), os.Getpid(), i)
		if err := fsx.WriteFile(filepath.Join(event.Root, ticketDir, name), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// ownCalls finds, in a command line, the calls of this program that need to know their
// conversation. It looks at words and not at syntax, since the line may be for any shell, or
// quoted for another one. A wrong guess only leaves an unused ticket.
func ownCalls(line, program string) [][]string {
	var calls [][]string
	for _, all := range commands(line) {
		start := slices.IndexFunc(all, func(word string) bool {
			name := word[strings.LastIndexAny(word, `/\`)+1:]
			return strings.HasPrefix(name, "trellis") || name != "" && name == program
		})
		if call := fromCommandName(all[start+1:]); start >= 0 && call != nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// commands cuts a line wherever a command might end, and each part into words.
func commands(line string) [][]string {
	line = strings.NewReplacer("\\\n", " ", `"`, "", "'", "").Replace(line)
	var parts [][]string
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		parts = append(parts, strings.Fields(part))
	}
	return parts
}

func fromCommandName(all []string) []string {
	start := slices.IndexFunc(all, func(word string) bool {
		return word == "task" || word == "context" || word == "journal" || word == "guard"
	})
	if start < 0 {
		return nil
	}
	return all[start:min(len(all), start+maxTicketWords)]
}

// takeTicket uses up the ticket that was left for this run, if there is one.
func takeTicket(root string, args []string, inherited []Key) Key {
	calls := ownCalls("trellis-gen "+strings.Join(args, " "), "")
	if len(calls) == 0 {
		return ""
	}
	call := calls[0]
	// The command line may have changed to another worktree since the hook ran.
	tickets := readTickets(root)
	for _, other := range git.InOtherWorktrees(root) {
		tickets = append(tickets, readTickets(other)...)
	}
	tickets = slices.DeleteFunc(tickets, func(t ticket) bool {
		return !t.fits(call) || t.Outer != join(ofOtherClients(inherited, t.Key))
	})
	for len(tickets) > 0 {
		i := bestTicket(tickets, call, ancestors())
		// Of two commands that want one ticket, only one can remove it.
		if os.Remove(tickets[i].file) == nil {
			return tickets[i].Key
		}
		tickets = slices.Delete(tickets, i, i+1)
	}
	return ""
}

// fits reports whether call could be the ticket's command after the shell has expanded it:
// their words agree until one of them ends, or until a word that a shell may change.
func (t ticket) fits(call []string) bool {
	n := t.wordsInCommon(call)
	return n > 0 && (n == len(call) || n == len(t.Words) || strings.ContainsAny(t.Words[n], `$\*?[{~%^<>`))
}

// bestTicket picks the ticket whose hook shares the nearest ancestor process with us, and then
// the one with the most words in common. Among equals it takes the oldest of those issued
// within inFlight of the newest: commands sent together start in order, while a much older one
// is waiting for approval, or was refused.
func bestTicket(tickets []ticket, call []string, ownAncestors []int) int {
	order := func(a, b ticket) int {
		return cmp.Or(a.distance(ownAncestors)-b.distance(ownAncestors), b.wordsInCommon(call)-a.wordsInCommon(call))
	}
	best := slices.MinFunc(tickets, func(a, b ticket) int { return cmp.Or(order(a, b), b.Issued.Compare(a.Issued)) })
	return slices.IndexFunc(tickets, func(t ticket) bool { return order(t, best) == 0 && best.Issued.Sub(t.Issued) < inFlight })
}

// wordsInCommon counts the leading words that the ticket shares with a call.
func (t ticket) wordsInCommon(call []string) int {
	n := 0
	for n < len(t.Words) && n < len(call) && t.Words[n] == call[n] {
		n++
	}
	return n
}

// distance is how far up our own ancestors lies the first one that the ticket's hook had too.
func (t ticket) distance(ownAncestors []int) int {
	if i := slices.IndexFunc(ownAncestors, func(pid int) bool { return slices.Contains(t.Ancestors, pid) }); i >= 0 {
		return i
	}
	return len(ownAncestors)
}

// readTickets returns the live tickets, oldest first, and removes the rest.
func readTickets(root string) []ticket {
	dir := filepath.Join(root, ticketDir)
	entries, _ := os.ReadDir(dir) // most clients never make the folder
	var tickets []ticket
	for _, entry := range entries {
		t := ticket{file: filepath.Join(dir, entry.Name())}
		if filepath.Ext(t.file) != ".json" {
			continue
		}
		data, err := os.ReadFile(t.file)
		if err != nil || json.Unmarshal(data, &t) != nil || string(t.Key) != filepath.Base(string(t.Key)) {
			continue
		}
		if time.Since(t.Issued) < ticketLife {
			tickets = append(tickets, t)
		} else {
			_ = os.Remove(t.file) // it is ignored either way
		}
	}
	return tickets
}

// dropTickets removes what a conversation's last turn left unused.
func dropTickets(root string, key Key) {
	for _, t := range readTickets(root) {
		if t.Key == key {
			_ = os.Remove(t.file) // otherwise it expires
		}
	}
}

// ancestors lists this process's parent, its parent, and so on.
func ancestors() []int {
	const generations = 12
	var pids []int
	for pid := os.Getppid(); pid > 1 && len(pids) < generations; pid = ParentOf(pid) {
		pids = append(pids, pid)
	}
	return pids
}
