//go:build !go1.26 || go1.27

package tool

// With a Go version that reseed_wasip1.go was not tested on, the manifest does
// not claim "reseeds", and the host starts the module afresh for each call.

func canReseed() bool { return false }

func reseed() {}
