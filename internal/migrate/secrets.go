package migrate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/spec"
)

// CheckSecrets refuses an item that holds a credential, which the source would copy into more files.
func CheckSecrets(page *document.Document, assets []spec.Asset) error {
	kind := secretIn(page.Body)
	for _, e := range page.Entries {
		kind = cmp.Or(kind, secretIn(fmt.Sprint(e.Value)), secretSetting("", e.Value, false))
	}
	for _, asset := range assets {
		found, err := secret.KindIn(asset.Content)
		if err != nil {
			return err
		}
		if path.Base(asset.Path) == ".env" {
			found = "file of private settings"
		}
		if kind == "" && found != "" {
			kind = found + ", in " + asset.Path
		}
	}
	if kind != "" {
		return fmt.Errorf("it holds a secret (%s)", kind)
	}
	return nil
}

// CommandHoldsSecret reports whether a hook's command line holds a credential.
func CommandHoldsSecret(command string) bool {
	return secret.InSetting("", command) != "" || slices.ContainsFunc(strings.Fields(command), func(word string) bool {
		return strings.ContainsAny(word, "=@") && !strings.Contains(word, "$") && secret.InSetting("", word) != ""
	})
}

func secretIn(text string) string {
	if found := secret.Find(text); found != nil {
		return found[0].Kind
	}
	return ""
}

// secretSetting looks into the variables and headers of servers that an agent brings.
func secretSetting(key string, value any, isSetting bool) (kind string) {
	switch value := value.(type) {
	case string:
		if isSetting && !strings.ContainsAny(value, "${") {
			return secret.InSetting(key, value)
		}
	case []any:
		for _, element := range value {
			kind = cmp.Or(kind, secretSetting("", element, key == "args"))
		}
	case spec.Fields:
		for _, field := range value {
			isEnv := strings.HasPrefix(key, "env") && key != "env_http_headers"
			holdsSettings := isEnv || key == "headers" || key == "http_headers"
			kind = cmp.Or(kind, secretSetting(field.Key, field.Value, holdsSettings || field.Key == "url"))
		}
	}
	return kind
}
