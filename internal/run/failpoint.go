//go:build failpoints

package run

import (
	"os"
	"syscall"
)

// failpoint lets the crash tests kill the engine at an exact step boundary.
func failpoint(name string) {
	if name == os.Getenv("MURMUR8_FAILPOINT") {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
