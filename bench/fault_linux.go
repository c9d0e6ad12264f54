package main

import (
	"syscall"
	"time"
)

// touchFreshPage has a page fault, as a host's growing heap does, and then pauses.
func touchFreshPage(pause time.Duration) {
	page := must(syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON))
	page[0] = 1
	check(syscall.Munmap(page))
	_ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(pause))), nil) // Go's own timers are too coarse
}
