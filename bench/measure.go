package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"
)

const (
	rounds = 9
	// A round gives each contender several short turns, since the speed of a
	// shared machine changes from one second to the next.
	turns    = 5
	turnTime = 30 * time.Millisecond
)

// work does the thing measured once, and fails if the answer is wrong.
type work func() error

// figure summarises one contender's samples.
type figure struct {
	median float64
	p99    float64 // 0 where there is no distribution
	spread float64 // half the range of the rounds' medians, as a share of the median
	show   func(float64) string
}

// per turns a figure for n calls into one for each.
func (f figure) per(n float64) figure {
	return figure{median: f.median / n, spread: f.spread, show: f.show}
}

// race times the contenders in turn, over and over.
func race(contenders ...work) []figure {
	samples := make([][][]float64, len(contenders))
	for n, do := range contenders {
		samples[n] = make([][]float64, rounds)
		check(do()) // compiles
		timeTurn(do)
	}
	for turn := range rounds * turns {
		for n, do := range contenders {
			runtime.GC() // no one pays for another's garbage
			samples[n][turn/turns] = append(samples[n][turn/turns], timeTurn(do)...)
		}
	}
	figures := make([]figure, len(contenders))
	for n := range figures {
		figures[n] = summarise(samples[n], showTime)
	}
	return figures
}

func timeTurn(do work) (seconds []float64) {
	began := time.Now()
	for start := time.Since(began); len(seconds) == 0 || start < turnTime; start = time.Since(began) {
		check(do())
		seconds = append(seconds, (time.Since(began) - start).Seconds())
	}
	return seconds
}

func summarise(rounds [][]float64, show func(float64) string) figure {
	medians := make([]float64, len(rounds))
	for n, round := range rounds {
		medians[n] = quantile(round, 0.5)
	}
	all := slices.Concat(rounds...)
	f := figure{median: quantile(all, 0.5), show: show}
	f.spread = (slices.Max(medians) - slices.Min(medians)) / 2 / f.median
	if len(all) > len(rounds) {
		f.p99 = quantile(all, 0.99)
	}
	return f
}

// repeat summarises a quantity that is measured once in each round.
func repeat(times int, show func(float64) string, measure func() float64) figure {
	samples := make([][]float64, times)
	for n := range samples {
		samples[n] = []float64{measure()}
	}
	return summarise(samples, show)
}

func meanOf(figures []figure) figure {
	product := 1.0
	for _, f := range figures {
		product *= f.median
	}
	return figure{median: math.Pow(product, 1/float64(len(figures))), show: figures[0].show}
}

func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}

// expect turns a call into work that must give this answer.
func expect(want string, call func() ([]byte, error)) work {
	return func() error {
		got, err := call()
		if err == nil && string(got) != want {
			err = fmt.Errorf("got %.200s, want %.200s", got, want)
		}
		return err
	}
}
