//go:build !failpoints

package run

// Failpoint does nothing outside the crash tests.
func Failpoint(string) {}
