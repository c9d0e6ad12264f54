// Package projecttest holds the tests that are about the repository as a whole:
// which package may import which, and that what we ship works outside a clone.
package projecttest
