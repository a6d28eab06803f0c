// Package conformance tests the generated files and the runtime in the real
// clients. Its tests are behind the build tag "conformance"; see docs/contributing/conformance.md.
package conformance
