package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// ExplainUnwritable adds, to a refused write in the channels' folder root, the
// setting that lets each client's sandbox write there. Other errors pass unchanged.
func ExplainUnwritable(err error, root string) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	if !ok || !fsx.Unwritable(err) ||
		!strings.HasPrefix(failed.Path, root) && !strings.HasPrefix(root, failed.Path) {
		return err
	}
	advice := "Channels are kept in " + root + ". If you run in a sandbox, ask the user to let it write there:"
	for _, platform := range Providers(platforms.Open(nil)) {
		if grant := platform.Worker.GrantWrite; grant != "" {
			advice += fmt.Sprintf("\n  %s: %s", platform.Title, strings.ReplaceAll(grant, "{dir}", root))
		}
	}
	return fmt.Errorf("%w\n%s\nOr set %s to a folder that it can write", err, advice, channel.EnvRoot)
}
