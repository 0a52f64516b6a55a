//go:build failpoints

package run

import (
	"os"
	"syscall"
)

// Failpoint lets the crash tests kill the engine at an exact step boundary.
func Failpoint(name string) {
	if name == os.Getenv("MURMUR8_FAILPOINT") {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
