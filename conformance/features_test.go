//go:build conformance && linux

package conformance

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
	"github.com/trellis-gen/trellis-gen/platforms"
)

//go:embed testdata/features.txtar
var featuresSource string

// everyRun is each client, and Codex again with its default model.
func everyRun() []*harness.Client { return append(harness.Clients(), harness.CodexScripted) }

// A trial tests one feature, by the name that platform.toml confirms it under.
// All trials share one conversation, since starting a client is what costs time.
type trial struct {
	feature string
	steps   []*harness.Step
	judge   func(*verdict)
}

// A verdict collects what one trial finds.
type verdict struct {
	*harness.Project
	t       *testing.T
	client  *harness.Client
	run     *harness.Conversation
	feature string
	held    map[string]bool // by feature; absent when nothing was tested
}

func (v *verdict) expect(ok bool, format string, args ...any) {
	v.t.Helper()
	held, tested := v.held[v.feature]
	v.held[v.feature] = ok && (held || !tested)
	if !ok {
		v.t.Errorf(v.feature+": "+format, args...)
	}
}

// expectLack is for a feature that the client does not have. It confirms nothing,
// and wants a loss to be stated for the named part of the source.
func (v *verdict) expectLack(lacks bool, name string) {
	v.t.Helper()
	if !lacks {
		v.t.Errorf("%s: the client has this now", v.feature)
	}
	if explained := v.Trellis("explain", name); !strings.Contains(explained, v.client.Name+"\n    lost:") {
		v.t.Errorf("%s: no loss is stated:\n%s", v.feature, explained)
	}
}

func (v *verdict) expectCount(text, word string, want int) {
	v.t.Helper()
	got := strings.Count(text, word)
	v.expect(got == want, "%s reached the model %d times, want %d", word, got, want)
}

func (v *verdict) expectResult(run *harness.Conversation, step *harness.Step, want string) {
	v.t.Helper()
	result := run.Result(step)
	v.expect(strings.Contains(result, want), "want %q in the result: %.600q", want, result)
}

func (v *verdict) expectAbsent(files ...string) {
	v.t.Helper()
	for _, file := range files {
		v.expect(!v.Exists(file), "%s was made", file)
	}
}

func (v *verdict) expectPresent(files ...string) {
	v.t.Helper()
	for _, file := range files {
		v.expect(v.Exists(file), "%s was not made", file)
	}
}

// is says whether the client is one of the named platforms.
func is(client *harness.Client, names ...string) bool { return slices.Contains(names, client.Name) }

// hooksByUser says whether the client runs only a user's own hooks. Those run our handlers for a
// project and none of its commands, and can add no text to a call's result.
func hooksByUser(client *harness.Client) bool { return is(client, "kimi") }

// dialectOf returns what the platform says of the client's hooks.
func dialectOf(t *testing.T, client *harness.Client) *platforms.Hooks {
	t.Helper()
	read := platforms.Open(nil).Get
	if hooksByUser(client) {
		read = platforms.Open(nil).AtHome
	}
	platform, err := read(client.Name)
	if err != nil {
		t.Fatal(err)
	}
	return &platform.Hooks
}

func generated(t *testing.T, client *harness.Client, source string) *harness.Project {
	t.Helper()
	p := harness.NewProject(t, client, source)
	p.Setenv("MCP_PROBE=from-the-environment")
	p.Trellis("generate")
	return p
}

func TestFeatures(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, featuresSource)
		// The order matters at the end: hooks holds the model's last words, and
		// commands starts another conversation.
		trials := []trial{
			instructionsTrial(), rulesTrial(), skillsTrial(), mcpTrial(), permissionsTrial(),
			agentsTrial(client), limitsTrial(client), hooksTrial(), commandsTrial(),
		}
		var steps []*harness.Step
		for _, trial := range trials {
			steps = append(steps, trial.steps...)
		}
		v := &verdict{Project: p, t: t, client: client, run: p.Run("Begin the work.", steps...), held: map[string]bool{}}
		for _, trial := range trials {
			v.feature = trial.feature
			trial.judge(v)
		}
		// Some clients rewrite their settings as they start.
		p.Trellis("generate", "--check")

		maps.DeleteFunc(v.held, func(_ string, held bool) bool { return !held })
		checkConfirmed(t, client, slices.Collect(maps.Keys(v.held)))
	}, everyRun()...)
}
