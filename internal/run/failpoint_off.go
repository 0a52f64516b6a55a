//go:build !failpoints

package run

func failpoint(string) {}
