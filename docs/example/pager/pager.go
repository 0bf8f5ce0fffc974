// Package pager splits a list of items into pages.
package pager

// Count returns how many pages hold the items. The size must be positive.
func Count(items, size int) int {
	return items / size
}
