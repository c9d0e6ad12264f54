//go:build !linux

package main

import "time"

func touchFreshPage(time.Duration) {}
