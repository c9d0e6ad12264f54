// Command go leaves and re-enters functions in each way that Go's dispatch loops
// serve: gotos, growing stacks, goroutines, the collector and panics.
package main

import (
	"runtime"
	"syscall"
)

func primes(limit int) int {
	composite, found := map[int]bool{}, []int{}
	for n := 2; n < limit; n++ {
		if composite[n] {
			continue
		}
		found = append(found, n)
		for multiple := n * n; multiple < limit; multiple += n {
			composite[multiple] = true
		}
	}
	return len(found)
}

func collatz(n int) (steps int) {
again:
	switch {
	case n == 1:
		return steps
	case n%2 == 0:
		n /= 2
	default:
		n = 3*n + 1
	}
	steps++
	goto again
}

func depth(n int) int {
	if n == 0 {
		runtime.GC()
		return 0
	}
	return depth(n-1) + 1
}

func sum(n int) (total int) {
	numbers := make(chan int)
	for i := range n {
		go func() { numbers <- i }()
	}
	for range n {
		total += <-numbers
	}
	return total
}

func fail(numbers []int) (outcome string) {
	defer func() {
		if recover() != nil {
			outcome = "recovered"
		}
	}()
	numbers[3]++
	return "returned"
}

func main() {
	println("primes", primes(2000), "steps", collatz(27), "depth", depth(3000), "sum", sum(100), fail(nil))
	syscall.Exit(3)
}
