package cli

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in a packaged build.
var release string

// version is the release, or else what Go recorded of the checkout: its tag, or its commit's time and id.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-unknown"
}
