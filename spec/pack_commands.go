package spec

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// Some clients run the shell commands in a prompt before the model sees it. This file finds those
// of a pack in the text that its templates give, and takes out the ones that are not accepted.

// shellStart matches the start of !`command`, or of a fence opened with ```!. A placeholder may
// stand inside either, since a client fills those in first, perhaps with nothing.
var shellStart = sync.OnceValue(func() *regexp.Regexp {
	const placeholders = `(?:\$\w+(?:\[\d+\])?|\$\{\w+\})*`
	return regexp.MustCompile(strings.Repeat("`"+placeholders, 3) + "!|!" + placeholders + "`")
})

// filterCommands returns a prompt without the commands that keep refuses; off stands in their place.
// keep gets each command's line, counted from 0.
func filterCommands(prompt, off string, keep func(command string, line int) bool) string {
	var out strings.Builder
	line, inSpan := 0, false
	for strings.Contains(prompt, "!") {
		at := shellStart().FindStringIndex(prompt)
		if at == nil {
			break
		}
		before, start, rest := prompt[:at[0]], prompt[at[0]:at[1]], prompt[at[1]:]
		lineStart := strings.LastIndexByte(before, '\n') + 1
		inSpan = (inSpan && lineStart == 0) != (strings.Count(before[lineStart:], "`")%2 == 1)
		line += strings.Count(before, "\n")
		if start[0] == '!' && inSpan && strings.TrimRight(before, " \t") == before {
			// The end of a code span, as in `println!`, is no command, though some clients would take
			// it for one. A space at each end of the span prevents that, and Markdown does not show them.
			opening := strings.LastIndexByte(before, '`') + 1
			out.WriteString(before[:opening] + " " + before[opening:] + strings.TrimSuffix(start, "`") + " ")
			prompt = "`" + rest
			continue
		}
		closing := "`"
		if start[0] == '`' {
			closing = "```"
		}
		command, after, _ := strings.Cut(rest, closing)
		if out.WriteString(before); keep(strings.TrimSpace(command), line) {
			out.WriteString(prompt[at[0] : len(prompt)-len(after)])
		} else {
			out.WriteString(off)
		}
		prompt, line = after, line+strings.Count(command, "\n")
	}
	return out.String() + prompt
}

// filterPrompts takes the commands that keep refuses out of all the text of an item that a client
// may load. It asks about those of a body that depends on the platform only when that is rendered.
func filterPrompts(typed anyItem, pack string, keep func(packpin.Grant) bool) {
	off := "[a command of the pack " + pack + " is off until a person runs: trellis-gen pack accept " + pack + "]"
	filter := func(prompt, file string, firstLine int) string {
		return filterCommands(prompt, off, func(command string, line int) bool {
			return keep(packpin.Grant{Kind: packpin.PromptCommand, Text: command, At: fmt.Sprintf("%s:%d", file, firstLine+line)})
		})
	}
	item := typed.item()
	item.Description = filter(item.Description, item.Source, item.Header.At("description").Line)
	item.Body.Text = filter(item.Body.Text, item.Source, item.Body.Line)
	if render := item.Body.render; render != nil {
		item.Body.render = func(platform string) (string, schemas.Diagnostics) {
			body, problems := render(platform)
			return filter(body, item.Source, item.Body.Line), problems
		}
	}
	skill, isSkill := typed.(*Skill)
	for i := 0; isSkill && i < len(skill.Assets); i++ {
		// Clients look for skills at any depth. They run nothing in a skill's other files.
		if asset := &skill.Assets[i]; strings.EqualFold(path.Base(asset.Path), "SKILL.md") {
			data, _ := fsx.ReadAll(asset.Content) // what was read is all that is copied
			asset.Content = fsx.Bytes(data)
			source, _ := text.Decode(data) // a client reads on past bytes that are not text
			source = cmp.Or(source, string(data))
			if filtered := filter(source, asset.Source, 1); filtered != source {
				asset.Content = fsx.Bytes(filtered)
			}
		}
	}
}

// promptCommands lists the shell commands that an item has on any of the platforms.
func promptCommands(typed anyItem, platforms []string) (grants []packpin.Grant) {
	filterPrompts(typed, "", func(grant packpin.Grant) bool {
		grants = text.AppendNew(grants, grant)
		return true
	})
	for _, platform := range platforms {
		_, _ = typed.item().Body.For(platform) // generate reports a template's faults
	}
	return grants
}

// switchOffCommands takes the commands that the user has not accepted out of a pack's items.
func (l *loader) switchOffCommands(pack packpin.Pack) {
	p := l.project
	for _, typed := range slices.Concat(anyItems(p.Agents), anyItems(p.Skills), anyItems(p.Commands), anyItems(p.Rules)) {
		if strings.HasPrefix(typed.item().Source, pack.Dir+"/") {
			filterPrompts(typed, pack.Name, pack.Accepts)
		}
	}
}

func anyItems[T anyItem](typed []T) []anyItem {
	items := make([]anyItem, len(typed))
	for i, item := range typed {
		items[i] = item
	}
	return items
}
