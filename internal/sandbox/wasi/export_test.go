package wasi

// For the tests that run real guests, which cannot be in this package because
// the runtime imports it.
var (
	Scratch = scratch
	Picture = picture
	Content = content
)
