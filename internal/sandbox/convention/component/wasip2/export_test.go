package wasip2

// Interfaces returns every interface by name.
func Interfaces() map[string]Interface { return interfaces() }
