package calltree

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestStoppedTimeDoesNotCountAtAnyDepth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		outer, cancel := NewClock(t.Context(), began.Add(10*time.Second))
		defer cancel()
		inner, cancel := NewClock(outer, began.Add(time.Minute))
		defer cancel()
		first := StopClocks(inner)
		time.Sleep(time.Hour)
		second := StopClocks(inner)
		first()
		time.Sleep(time.Hour)
		second()
		<-inner.Done()
		if took := time.Since(began); took != 2*time.Hour+10*time.Second || !errors.Is(inner.Err(), context.DeadlineExceeded) {
			t.Errorf("it ended after %v with %v", took, inner.Err())
		}
		if stopped := outer.TakeStopped(); stopped != 2*time.Hour || outer.TakeStopped() != 0 {
			t.Errorf("it was stopped for %v", stopped)
		}
	})
}
