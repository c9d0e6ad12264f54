#include <stdlib.h>

#include "sampler.h"

typedef exports_wasmtool_sampler_shapes_shape_t shape_t;
typedef exports_wasmtool_sampler_shapes_drawing_t drawing_t;

bool exports_wasmtool_sampler_words_tally_words(exports_wasmtool_sampler_words_query_t *q,
                                                exports_wasmtool_sampler_words_tally_t *tally, sampler_string_t *err) {
  uint32_t least = q->min_length.is_some && q->min_length.val ? q->min_length.val : 1;
  uint32_t *lengths = malloc((q->text.len + 1) * sizeof *lengths);
  uint32_t words = 0, length = 0, most = 0, sum = 0;
  size_t start = 0, longest = 0, longest_size = 0;
  for (size_t at = 0; at <= q->text.len; at++) {
    if (at < q->text.len && q->text.ptr[at] != ' ') {
      length += (q->text.ptr[at] & 0xc0) != 0x80;  // not the rest of a character
      continue;
    }
    if (length >= least) {
      sum += lengths[words++] = length;
      if (length > most) most = length, longest = start, longest_size = at - start;
    }
    start = at + 1, length = 0;
  }
  if (words == 0) {
    sampler_string_dup(err, "no words");
    return false;
  }
  *tally = (exports_wasmtool_sampler_words_tally_t){.words = words, .mean = (double)sum / words, .lengths = {lengths, words}};
  sampler_string_dup_n(&tally->longest, (const char *)q->text.ptr + longest, longest_size);
  return true;
}

#define REVERSE(type, list)                     \
  for (size_t n = 0; n < list.len / 2; n++) {   \
    type first = list.ptr[n];                   \
    list.ptr[n] = list.ptr[list.len - 1 - n];   \
    list.ptr[list.len - 1 - n] = first;         \
  }

void exports_wasmtool_sampler_shapes_reverse(drawing_t *d, drawing_t *reversed) {
  REVERSE(shape_t, d->shapes)
  REVERSE(uint8_t, d->seal)
  *reversed = *d;
}

void exports_wasmtool_sampler_shapes_scale(shape_t *s, float factor, shape_t *scaled) {
  *scaled = *s;
  if (s->tag == EXPORTS_WASMTOOL_SAMPLER_SHAPES_SHAPE_CIRCLE) scaled->val.circle *= factor;
  if (s->tag == EXPORTS_WASMTOOL_SAMPLER_SHAPES_SHAPE_RECTANGLE) {
    scaled->val.rectangle.f0 *= factor;
    scaled->val.rectangle.f1 *= factor;
  }
}

uint32_t exports_sampler_count_calls(void) {
  static uint32_t calls;
  return ++calls;
}
