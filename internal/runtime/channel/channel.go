// Package channel lets agents work together through named event logs, which outlast any
// process. Agents send to a channel, wait on it and discuss in its threads. The package also
// tracks the workers that serve a channel; the supervisor package runs them.
//
// A channel is a folder ROOT/BUCKET/NAME. A bucket is the folder that holds the channels of
// one project, or the global ones.
package channel

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// The environment variables that place channels, and that tell a worker who it is.
const (
	EnvRoot    = "TRELLIS_CHANNEL_ROOT"
	EnvProject = "TRELLIS_CHANNEL_PROJECT"
	EnvChannel = "TRELLIS_CHANNEL"
	EnvAs      = "TRELLIS_CHANNEL_AS"
)

// MainAgent is the author of a command that names none.
const MainAgent = "main"

// The types of channel.
const (
	Chat  = "chat"
	Forum = "forum"
)

// A Channel is a folder ROOT/BUCKET/NAME with an event log in it.
type Channel struct{ eventlog.Log }

// At returns the channel whose folder is dir.
func At(dir string) Channel { return Channel{eventlog.Log{Dir: dir}} }

// Name is the channel's address.
func (c Channel) Name() string { return filepath.Base(c.Dir) }

// Bucket names the folder of the project that the channel lies in.
func (c Channel) Bucket() string { return filepath.Base(filepath.Dir(c.Dir)) }

// Root is the folder that holds all buckets.
func (c Channel) Root() string { return filepath.Dir(filepath.Dir(c.Dir)) }

// Creation returns the event that began the channel, or an empty one.
func (c Channel) Creation() *eventlog.Event {
	log, err := c.Open()
	if err != nil {
		return new(eventlog.Event)
	}
	defer log.Close()
	return log.First()
}

// IsForum reports whether the channel has threads.
func (c Channel) IsForum() bool { return c.Creation().Type == Forum }

// write appends the event of somebody's command, if check accepts it.
func (c Channel) write(event eventlog.Event, check func(*eventlog.Reader) error) (eventlog.Record, error) {
	if err := CheckAuthor(event.By); err != nil {
		return eventlog.Record{}, err
	}
	event.Origin = eventlog.FromCommand
	records, err := c.Update(func(log *eventlog.Reader, _ int64) ([]eventlog.Event, error) {
		if check == nil {
			return []eventlog.Event{event}, nil
		}
		return []eventlog.Event{event}, check(log)
	})
	if err != nil {
		return eventlog.Record{}, err
	}
	return records[0], nil
}

// SetTitle changes the title that lists show. An empty one clears it.
func (c Channel) SetTitle(by, title string) (eventlog.Record, error) {
	given := eventlog.Title{Given: true, Text: title}
	return c.write(eventlog.Event{Kind: eventlog.Channel, By: by, Action: "title", Title: given}, nil)
}

const maxNameLength = 128

// CheckName refuses a name that is unfit for a new channel, worker or thread.
func CheckName(what, name string) error {
	refused := func(r rune) bool { return !isNameChar(r) && r != '_' }
	if name == "" || name[0] == '.' || len(name) > maxNameLength || strings.ContainsFunc(name, refused) {
		return exit.Errorf(exit.Usage, "%q cannot name a %s: use up to %d letters, digits, '.', '_' and '-', and no '.' first",
			name, what, maxNameLength)
	}
	return nil
}

func isNameChar(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-'
}

// isFileName reports whether a name is one safe part of a path. Old channels may have names
// that pass this test and not CheckName.
func isFileName(name string) bool {
	return name != "." && filepath.IsLocal(name) && filepath.Base(name) == name
}

// CheckAuthor refuses a name that would pass for the runtime's own.
func CheckAuthor(name string) error {
	if strings.TrimSpace(name) == "" {
		return exit.Errorf(exit.Usage, "the sender's name is empty")
	}
	for _, prefix := range []string{eventlog.SupervisorPrefix, eventlog.CommandPrefix} {
		if strings.HasPrefix(name, prefix) {
			return exit.Errorf(exit.Usage, "names that start with %q are reserved", prefix)
		}
	}
	return nil
}

// ParseDuration reads "90s", "1h30m", "7d" or a bare number of seconds.
func ParseDuration(typed string) (time.Duration, error) {
	s := strings.ToLower(strings.TrimSpace(typed))
	if _, err := strconv.ParseUint(s, 10, 64); err == nil {
		s += "s"
	}
	s, inDays := strings.CutSuffix(s, "d")
	factor := time.Duration(1)
	if inDays {
		s, factor = s+"h", 24
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 || d > math.MaxInt64/factor || inDays && strings.ContainsAny(s[:len(s)-1], "hms") {
		return 0, fmt.Errorf("%q is not a duration such as 500ms, 30s, 10m, 2h or 7d", typed)
	}
	return d * factor, nil
}
