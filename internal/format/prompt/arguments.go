package prompt

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/platforms"
)

// NthArgument is a client's placeholder for one argument, counting from one.
// If the client has none, it describes the argument in words.
func NthArgument(forms platforms.Arguments, nth int) string {
	inWords := "[argument {n} of " + strings.Trim(cmp.Or(forms.All, ArgumentsInWords), "[]") + "]"
	spelled := strings.ReplaceAll(cmp.Or(forms.Nth, inWords), "{n}", strconv.Itoa(nth))
	return strings.ReplaceAll(spelled, "{i}", strconv.Itoa(nth-1))
}

var dollarNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\d+(?:[.,]\d+)*`) })

// Canonical puts the placeholders of a client's command in the source's form.
func Canonical(forms platforms.Arguments, body string) string {
	if forms.Verbatim {
		return body
	}
	const mostArguments = 9
	bare := map[string]string{}
	var others []string
	for i := range mostArguments {
		canonical := "$ARGUMENTS[" + strconv.Itoa(i) + "]"
		switch spelled := NthArgument(forms, i+1); {
		case forms.Nth == "":
		case spelled == "$"+strconv.Itoa(i):
			bare[spelled] = spelled
		case dollarNumber().FindString(spelled) == spelled:
			bare[spelled] = canonical
		default:
			others = append(others, spelled, canonical)
		}
	}
	body = dollarNumber().ReplaceAllStringFunc(body, func(found string) string {
		if len(found) > 2 { // a price
			return found
		}
		return cmp.Or(bare[found], `\`+found) // what is text here must stay text
	})
	if forms.All != "" {
		others = append(others, forms.All, "$ARGUMENTS")
	}
	return canonicalShell(forms.Shell, strings.NewReplacer(others...).Replace(body))
}

// canonicalShell respells each command that a prompt has in the given form.
func canonicalShell(form, body string) string {
	open, closing, ok := strings.Cut(form, "{command}")
	if !ok || closing == "`" || !strings.Contains(body, open) {
		return body
	}
	command := "[^`\n]+"
	if closing == "}" { // braces inside it are balanced
		command = "(?:[^{}`\n]|\\{[^{}`\n]*\\})+"
	}
	return regexp.MustCompile(
		`(^|\s)`+regexp.QuoteMeta(open)+"("+command+")"+regexp.QuoteMeta(closing),
	).ReplaceAllString(
		body,
		"$1!`$2`",
	)
}

// ArgumentsInWords stands for $ARGUMENTS where a client has no placeholder.
const ArgumentsInWords = "[what the user typed after this command]"

// ShellInWords asks the model to run a command that the client does not run for it.
const ShellInWords = "[run `{command}` and use its output here]"

// ScriptInWords does the same for a script of several lines, and opens its fence.
const ScriptInWords = "[run this and use its output here]\n```sh"
