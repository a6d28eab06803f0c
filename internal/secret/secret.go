// Package secret recognises credentials that were written out in full. It goes
// by the shapes that issuers give their tokens, and by the names that people
// store them under.
package secret

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A Finding is one credential in a text.
type Finding struct {
	Kind       string // "GitHub token"
	Start, End int    // byte offsets
}

// A shape is one issuer's format of token. Its marks are strings of which every such token
// holds one. The pattern is compiled only once a text holds a mark, which keeps hooks quick.
type shape struct {
	kind    string
	marks   []string
	pattern func() *regexp.Regexp
}

var shapes = sync.OnceValue(func() []shape {
	define := func(kind, marks, pattern string) shape {
		return shape{kind, strings.Fields(marks), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
	}
	return []shape{
		define("private key", "PRIVATE", `-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----`),
		define("AWS access key", "AKIA ASIA", `\b(AKIA|ASIA)[A-Z2-7]{16}\b`),
		define("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})`),
		define("GitLab token", "glpat-", `\bglpat-[\w-]{20,}`),
		define("Slack token", "xox xapp-", `\b(xox[abeprs]|xapp)-\d[A-Za-z0-9-]{16,}`),
		define("Slack webhook", "hooks.slack.com", `hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`),
		define("Stripe key", "k_live_ k_test_", `\b[sr]k_(live|test)_[A-Za-z0-9]{20,}`),
		define("model API key", "sk-", `\bsk-((ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z0-9]{32,})`),
		define("Google API key", "AIza", `\bAIza[\w-]{35}`),
		define("npm token", "npm_", `\bnpm_[A-Za-z0-9]{36}\b`),
		define("PyPI token", "pypi-AgE", `\bpypi-AgE[\w-]{50,}`),
		define("Hugging Face token", "hf_", `\bhf_[A-Za-z0-9]{34,}\b`),
		define("SendGrid key", "SG.", `\bSG\.[\w-]{22}\.[\w-]{43}`),
		define("JSON web token", "eyJ", `\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`),
	}
})

// Find returns the credentials in text that have an issuer's shape, in order.
// It passes over the placeholders that documentation uses.
func Find(text string) []Finding {
	var found []Finding
	for _, s := range shapes() {
		if !slices.ContainsFunc(s.marks, func(mark string) bool { return holdsMark(text, mark) }) {
			continue
		}
		for _, span := range s.pattern().FindAllStringIndex(text, -1) {
			if !isPlaceholder(text[span[0]:span[1]]) && !namesKeyFormat(text, span[0], span[1]) {
				found = append(found, Finding{s.kind, span[0], span[1]})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return a.Start - b.Start })
	return found
}

// holdsMark is strings.Contains, several times as fast on prose. It searches from the mark's first
// byte that is no small letter, and so is rare there.
func holdsMark(text, mark string) bool {
	skip := max(strings.IndexFunc(mark, func(r rune) bool { return r < 'a' || r > 'z' }), 0)
	for from := skip; from < len(text); from++ {
		next := strings.Index(text[from:], mark[skip:])
		if from += next; next < 0 {
			break
		}
		if text[from-skip:from] == mark[:skip] {
			return true
		}
	}
	return false
}

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	signs := []string{"example", "xxxxxx", "000000000000", "your_", "your-", "placeholder", "changeme", "redacted"}
	return slices.ContainsFunc(signs, func(word string) bool { return strings.Contains(lower, word) })
}

// namesKeyFormat reports whether a match is only the first line of a key, shown as code in a text
// about keys, with no key after it.
func namesKeyFormat(text string, start, end int) bool {
	const lookAhead, shortestKeyLine = 200, 40
	if text[start] != '-' || !strings.HasSuffix(text[:start], "`") || !strings.HasPrefix(text[end:], "`") {
		return false
	}
	words := strings.FieldsFunc(text[end:min(len(text), end+lookAhead)], func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' && r != '/'
	})
	return !slices.ContainsFunc(words, func(word string) bool { return len(word) >= shortestKeyLine })
}

func endsInAny(s string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(s, ending) })
}

// references finds variable references, such as ${TOKEN}. InSetting replaces each with a zero
// byte, and judges the rest of the value.
var references = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}|\{env:\w+\}|^\$[A-Z_]+$`) })

// InSetting returns the kind of credential in the value of a variable, header
// or flag, or "". The name may be empty. It is stricter than Find: it also
// knows a password in a URL, and any literal under a name such as API_KEY.
func InSetting(name, value string) (kind string) {
	if found := Find(value); found != nil {
		return found[0].Kind
	}
	if strings.Contains(value, "${") || strings.Contains(value, "{env:") || strings.HasPrefix(value, "$") {
		value = references().ReplaceAllString(value, "\x00")
	}
	if _, address, isURL := strings.Cut(value, "://"); isURL {
		return inURL(address)
	}
	if NamesSecret(name) && isLiteral(value) {
		return "credential"
	}
	// An assignment in an argument, a header line or a connection string.
	for part := range strings.SplitSeq(value, ";") {
		if i := strings.IndexAny(part, "=:"); i > 0 && NamesSecret(part[:i]) && isLiteral(part[i+1:]) {
			return "credential"
		}
	}
	return ""
}

func inURL(address string) (kind string) {
	address, query, _ := strings.Cut(address, "?")
	authority, _, _ := strings.Cut(address, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		isLocalDefault := isLocal(authority[at+1:]) && (password == user || isStockPassword(password))
		if password != "" && !strings.Contains(password, "\x00") && !isPlaceholder(password) && !isLocalDefault {
			return "password in a URL"
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); NamesSecret(name) && isLiteral(value) {
			return "credential in a URL"
		}
	}
	return ""
}

// isLocal reports whether an address is this machine or a container beside it.
func isLocal(address string) bool {
	host := strings.ToLower((&url.URL{Host: address}).Hostname())
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback()
	}
	return !strings.ContainsAny(host, ".\x00") || host == "host.docker.internal"
}

// isStockPassword reports whether a password is the default of a development database.
func isStockPassword(password string) bool {
	return slices.Contains([]string{"postgres", "mysql", "root", "password", "minioadmin"}, password)
}

// NamesSecret reports whether a variable, header or flag is named like a
// credential. The last word decides: API_KEY is one, and API_KEY_FILE is not.
func NamesSecret(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	if last == "key" {
		harmless := []string{"public", "project", "space", "sort", "primary", "partition", "cache"}
		return len(words) == 1 || !slices.Contains(harmless, words[len(words)-2])
	}
	return slices.Contains([]string{"pass", "pat", "auth", "authorization", "cookie", "credential", "credentials"}, last) ||
		endsInAny(last, "token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey")
}

// isLiteral reports whether a value could be a credential itself, and not a
// reference, a file, a switch or a placeholder.
func isLiteral(value string) bool {
	words := strings.Fields(value) // the last word leaves out a scheme, such as Bearer
	if len(words) == 0 || strings.Contains(value, "\x00") || isPlaceholder(value) || isStockPassword(value) {
		return false
	}
	word := strings.ToLower(words[len(words)-1])
	isFile := strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") || strings.HasPrefix(word, "~/") ||
		endsInAny(word, ".json", ".pem", ".key", ".txt")
	return len(word) >= 6 && !isFile && !strings.HasSuffix(word, ">") && !strings.HasPrefix(word, "--") &&
		!slices.Contains([]string{"bearer", "oauth2", "enabled", "disabled", "required", "optional", "default"}, word)
}

// Redact returns text with each credential that Find knows replaced by its kind.
func Redact(text string) string {
	var out strings.Builder
	done := 0
	for _, found := range Find(text) {
		if found.Start >= done {
			out.WriteString(text[done:found.Start] + "[" + found.Kind + "]")
		}
		done = max(done, found.End)
	}
	return out.String() + text[done:]
}

// MayBeIn reports whether a line of any syntax, even a broken one, holds a
// credential or a word that is named like one.
func MayBeIn(line string) bool {
	words := strings.Fields(strings.NewReplacer(":", " ", "=", " ").Replace(line))
	return Find(line) != nil || slices.ContainsFunc(words, NamesSecret)
}
