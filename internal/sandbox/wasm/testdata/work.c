// Vectors, bulk memory, indirect calls, a growing heap and irreducible control flow.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wasm_simd128.h>

enum { N = 1000 };

static int ascending(const void *a, const void *b) { return *(const short *)a - *(const short *)b; }

static int squares(const short *numbers) {
  v128_t sums = wasm_i32x4_splat(0);
  for (int i = 0; i < N; i += 8) {
    v128_t eight = wasm_v128_load(numbers + i);
    sums = wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(eight, eight));
  }
  sums = wasm_i32x4_add(sums, wasm_i32x4_shuffle(sums, sums, 2, 3, 0, 1));
  return wasm_i32x4_extract_lane(sums, 0) + wasm_i32x4_extract_lane(sums, 1);
}

static int collatz(int n) {
  int steps = 0;
  if (n % 2 == 0) goto even;
odd:
  if (n == 1) return steps;
  n = 3 * n + 1, steps++;
even:
  n /= 2, steps++;
  if (n % 2) goto odd;
  goto even;
}

int main(void) {
  volatile int start = 27, size = 1 << 20;
  short *numbers = malloc(size), *copy = malloc(size);
  memset(numbers, 1, size);
  for (int i = 0; i < N; i++) numbers[i] = i * 7 % N + 1;
  memcpy(copy, numbers, size);
  qsort(copy, N, sizeof *copy, ascending);
  int sorted = 1;
  for (int i = 0; i < N; i++) sorted &= copy[i] == i + 1;
  printf("sorted %d squares %d steps %d root %.3f\n", sorted, squares(numbers), collatz(start), sqrt(copy[1]));
  return 3;
}
