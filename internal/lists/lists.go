// Package lists has the two operations on slices that the standard library lacks.
package lists

import "slices"

// AppendNew appends those of more that are not there yet.
func AppendNew(items []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// Partition splits items into those that match and the rest.
func Partition[T any](items []T, matches func(T) bool) (matching, rest []T) {
	for _, item := range items {
		if matches(item) {
			matching = append(matching, item)
		} else {
			rest = append(rest, item)
		}
	}
	return matching, rest
}
