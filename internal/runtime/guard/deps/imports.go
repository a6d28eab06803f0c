package deps

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/comments"
)

// An Import is a source file's use of a package.
type Import struct {
	Package
	Line int
}

// EcosystemOf returns the ecosystem from which a source file imports, or "".
func EcosystemOf(file string) Ecosystem {
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return Go
	case ".py", ".pyi":
		return Python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return NPM
	case ".rs":
		return Cargo
	}
	return ""
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Each pattern's first group that matches holds what is imported.
var (
	goImport     = lazily(`(?m)^import\s*(?:\(([^)]*)\)|(.*))`)
	pythonImport = lazily(`(?m)(?:^|[;:])[ \t]*(?:import[ \t]+([\w., \t]+)|from[ \t]+(\w+)[\w.]*[ \t]+import\b)` +
		`|\b(?:import_module|__import__)\(\s*["'](\w+)`)
	npmImport   = lazily(`(?m)(?:\bfrom\s*|^\s*import\s*|\b(?:require|import)\s*\(\s*)["']([^"'\n]+)["']`)
	cargoImport = lazily(`(?m)(?:\b(?:use|extern\s+crate)\s+(?:::)?(\w+))|(?:^|[^\w:])([a-z_]\w*)::`)
)

// Imports lists the packages that a source file imports. Python's and Rust's lists also have the
// modules of the standard library and of the project, which are written alike.
func Imports(file, source string) (found []Import) {
	ecosystem := EcosystemOf(file)
	if ecosystem == "" {
		return nil
	}
	pattern := map[Ecosystem]func() *regexp.Regexp{Go: goImport, Python: pythonImport, NPM: npmImport, Cargo: cargoImport}[ecosystem]
	code, line, counted := comments.Code(file, source), 1, 0
	for _, groups := range pattern().FindAllStringSubmatchIndex(code, -1) {
		for groups = groups[2:]; groups[0] < 0; {
			groups = groups[2:]
		}
		line, counted = line+strings.Count(code[counted:groups[0]], "\n"), groups[0]
		for n, text := range strings.Split(code[groups[0]:groups[1]], "\n") {
			for _, p := range ecosystem.packages(ecosystem.imported(text)) {
				found = append(found, Import{p, line + n})
			}
		}
	}
	return found
}

// imported returns the packages that one line of an import names.
func (e Ecosystem) imported(text string) (names []string) {
	switch e {
	case Go:
		_, rest, _ := strings.Cut(text, `"`)
		name, _, _ := strings.Cut(rest, `"`)
		if host, _, _ := strings.Cut(name, "/"); strings.Contains(host, ".") {
			return []string{name}
		}
	case Python:
		for item := range strings.SplitSeq(text, ",") {
			module, _, _ := strings.Cut(strings.Replace(strings.TrimSpace(item), " ", ".", 1), ".")
			names = append(append(names, module), strings.Fields(pythonDistributions(module))...)
		}
	case NPM:
		if parts := strings.Split(text, "/"); text[0] == '@' && len(parts) > 1 {
			return []string{parts[0] + "/" + parts[1]}
		} else if !strings.ContainsAny(parts[0], ":#~") && !strings.HasPrefix(text, ".") {
			return parts[:1]
		}
	case Cargo:
		return []string{text}
	}
	return names
}

// pythonDistributions names the well-known packages that are imported under another name.
func pythonDistributions(module string) string {
	return map[string]string{
		"attr": "attrs", "bs4": "beautifulsoup4", "Crypto": "pycrypto pycryptodome", "cv2": "opencv-python",
		"dateutil": "python-dateutil", "dotenv": "python-dotenv", "git": "gitpython", "jose": "python-jose", "jwt": "pyjwt",
		"MySQLdb": "mysqlclient", "OpenSSL": "pyopenssl", "PIL": "pillow", "pkg_resources": "setuptools",
		"psycopg2": "psycopg2-binary", "rest_framework": "djangorestframework", "serial": "pyserial",
		"skimage": "scikit-image", "sklearn": "scikit-learn", "yaml": "pyyaml", "zmq": "pyzmq",
	}[module]
}
