package proc

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

type ownerKey struct{}

// WithOwner marks the children started under ctx, so that KillOwned finds them.
func WithOwner(ctx context.Context, owner string) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// KillOwned ends what an earlier process started for ctx's owner and left behind.
func KillOwned(ctx context.Context) {
	if ctx.Value(ownerKey{}) != nil {
		killTagged(ownerTag(ctx))
	}
}

// ownerTag starts the environment entry that descendants inherit. It finds
// those that left the process group, as an agent's shell tool does.
func ownerTag(ctx context.Context) string {
	owner, _ := ctx.Value(ownerKey{}).(string)
	return "MURMUR8_CHILD_OF_" + strings.ReplaceAll(owner, "-", "") + "="
}

// killTagged needs /proc. Without it, only the process group is ended.
func killTagged(tag string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		environ, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
		if bytes.Contains(environ, []byte(tag)) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
