package oauth

import "sync"

// rotating is held for reading from when a refresh token is sent until its successor
// is saved. A process that ends in between loses the login.
var rotating sync.RWMutex

// PrepareExit is for a process that is about to end without having waited for each
// [Source]. It returns once the refresh tokens that were sent have been answered and
// their successors saved, and no more are sent after that. If it must wait, it calls
// waiting first.
func PrepareExit(waiting func()) {
	if !rotating.TryLock() {
		waiting()
		rotating.Lock()
	}
}
