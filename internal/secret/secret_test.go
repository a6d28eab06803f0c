package secret

import (
	"strings"
	"testing"
)

// The samples are built in pieces, so that no scanner takes them for real.
func filler(n int) string { return strings.Repeat("aB3dE6gH9k", 10)[:n] }

func TestFindLocatesTokens(t *testing.T) {
	for kind, token := range map[string]string{
		"GitHub token":   "ghp" + "_" + filler(36),
		"AWS access key": "AKIA" + strings.Repeat("QW3R", 4),
		"model API key":  "sk" + "-ant-" + filler(60),
		"Google API key": "AIza" + filler(35),
		"private key":    "-----BEGIN RSA " + "PRIVATE KEY-----",
	} {
		found := Find("key = '" + token + "'\n")
		if want := (Finding{kind, 7, 7 + len(token)}); len(found) != 1 || found[0] != want {
			t.Errorf("got %v, want %v", found, want)
		}
		if got := Redact("a " + token + " b"); got != "a ["+kind+"] b" {
			t.Errorf("redacted to %q", got)
		}
	}
	for _, text := range []string{
		"AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36), "task-" + filler(40),
		"sk-learn-is-a-library-with-a-long-name-here",
	} {
		if found := Find(text); found != nil {
			t.Errorf("%q: found %v", text, found)
		}
	}
}

func TestATextAboutKeysHoldsNone(t *testing.T) {
	const first = "-----BEGIN " + "PRIVATE KEY-----"
	for text, want := range map[string]int{
		"| Keys | `" + first + "` | Never print one |":      0,
		"key := `" + first + "` + \"\\n" + filler(64) + `"`: 1,
		"key := `" + first + "\n" + filler(64):              1,
		"key := `" + first:                                  1,
		"`ghp" + "_" + filler(36) + "`":                     1,
	} {
		if found := Find(text); len(found) != want {
			t.Errorf("%q: found %v", text, found)
		}
	}
}

func TestInSetting(t *testing.T) {
	for _, c := range []struct {
		name, value string
		secret      bool
	}{
		{"API_KEY", filler(12), true},
		{"PGPASSWORD", "hunter22", true},
		{"--token", filler(12), true},
		{"Authorization", "Bearer " + filler(12), true},
		{"", "--api-key=" + filler(12), true},
		{"", "Authorization: Bearer " + filler(12), true},
		{"DSN", "postgres://app:pw@db/app", true},
		{"DSN", "Server=db;Password=hunter22", true},
		{"", "https://a.test/mcp?v=1&apiKey=" + filler(12), true},
		{"NOTE", "${A:-ghp" + "_" + filler(36) + "}", true},
		{"DSN", "postgres://app:hunter22@localhost/app", true},
		{"DSN", "postgres://postgres:postgres@db.shop.test/app", true},
		{"DSN", "postgres://postgres:postgres@localhost:5432/app", false},
		{"DSN", "mysql://shop:shop@127.0.0.1/shop", false},
		{"DSN", "postgres://app:password@[::1]:5432/app", false},
		{"PGPASSWORD", "postgres", false},
		{"Authorization", "Bearer ${KEY}", false},
		{"DSN", "postgres://app:${PW}@db:5432/app", false},
		{"API_KEY_FILE", "/run/keys/wiki", false},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/etc/account.json", false},
		{"MAX_TOKENS", "100000", false},
		{"USE_AUTH", "true", false},
		{"JIRA_PROJECT_KEY", "PLATFORM", false},
		{"TOKEN", "<your token>", false},
		{"--auth", "--verbose", false},
	} {
		if kind := InSetting(c.name, c.value); (kind != "") != c.secret {
			t.Errorf("%s=%s: got %q", c.name, c.value, kind)
		}
	}
}
