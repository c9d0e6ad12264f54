// The implementation of wasmtool.h. It is one file so that any build can take it.
#include "wasmtool.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __wasm__
#include <unistd.h>
#endif

// Memory and text

enum { ALIGNMENT = 16, ARENA_SIZE = 64 << 10, MAX_DEPTH = 200 };

typedef struct block {
  struct block *next;
  _Alignas(ALIGNMENT) char bytes[];
} block;

// Memory is handed out in sequence, because the host copies back every page
// that a call wrote to. What does not fit comes from malloc.
static _Alignas(ALIGNMENT) char arena[ARENA_SIZE];
static size_t arena_used, arena_kept;
static block *blocks, *blocks_kept;

static char *take(size_t size) {
  if (size <= ARENA_SIZE - arena_used) {
    char *taken = arena + arena_used;
    arena_used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return taken;
  }
  block *fresh = size < SIZE_MAX - sizeof(block) ? malloc(sizeof(block) + size) : NULL;
  if (!fresh) wt_panic("no memory for %zu more bytes", size);
  fresh->next = blocks;
  blocks = fresh;
  return fresh->bytes;
}

// A reset does this too, but a stateful tool and a native test get none.
static void release_call(void) {
  arena_used = arena_kept;
  while (blocks != blocks_kept) {
    block *next = blocks->next;
    free(blocks);
    blocks = next;
  }
}

void *wt_alloc(size_t size) { return memset(take(size), 0, size); }

static const char *format_list(const char *format, va_list values) {
  va_list again;
  va_copy(again, values);
  // Most text fits the arena, and is then formatted only once.
  size_t room = ARENA_SIZE - arena_used;
  int size = vsnprintf(arena + arena_used, room, format, values);
  char *text = size < 0 ? NULL : take((size_t)size + 1);
  if (text && (size_t)size >= room) vsnprintf(text, (size_t)size + 1, format, again);
  va_end(again);
  return text ? text : format;
}

#define FORMAT_INTO(text, format)       \
  do {                                  \
    va_list values;                     \
    va_start(values, format);           \
    text = format_list(format, values); \
    va_end(values);                     \
  } while (0)

const char *wt_format(const char *format, ...) {
  const char *text;
  FORMAT_INTO(text, format);
  return text;
}

static bool is_set(const char *text) { return text && *text; }

// The size of the UTF-8 character at text, or 0 if there is none.
static size_t character_size(const char *text, const char *end) {
  const unsigned char *s = (const unsigned char *)text;
  if (s[0] < 0x80) return 1;
  size_t size = s[0] < 0xC2 ? 0 : s[0] < 0xE0 ? 2 : s[0] < 0xF0 ? 3 : s[0] < 0xF5 ? 4 : 0;
  if (size == 0 || size > (size_t)(end - text)) return 0;
  for (size_t i = 1; i < size; i++)
    if ((s[i] & 0xC0) != 0x80) return 0;
  bool overlong = (s[0] == 0xE0 && s[1] < 0xA0) || (s[0] == 0xF0 && s[1] < 0x90);
  bool unassignable = (s[0] == 0xED && s[1] > 0x9F) || (s[0] == 0xF4 && s[1] > 0x8F);
  return overlong || unassignable ? 0 : size;
}

static bool is_utf8(const char *text, size_t size) {
  for (size_t at = 0, step; at < size; at += step)
    if (!(step = character_size(text + at, text + size))) return false;
  return true;
}

// Errors

wt_error wt_fail(const char *code, const char *format, ...) {
  struct wt_failure *failure = wt_alloc(sizeof *failure);
  failure->tool_code = NULL;
  failure->code = wt_format("%s", is_set(code) ? code : "tool_error");
  FORMAT_INTO(failure->message, format);
  return failure;
}

// It allocates nothing, since it also reports that memory has run out.
void wt_panic(const char *format, ...) {
  va_list values;
  va_start(values, format);
  fflush(NULL);
  fputs("panic: ", stderr);
  vfprintf(stderr, format, values);
  fputs("\n", stderr);
  va_end(values);
  abort();
}

// Checking JSON. Each function returns the end of what it checked, or NULL.

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

static int hex_digit(char c) {
  return is_digit(c) ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

static const char *skip_space(const char *at, const char *end) {
  while (at < end && is_space(*at)) at++;
  return at;
}

static const char *check_digits(const char *at, const char *end) {
  if (at == end || !is_digit(*at)) return NULL;
  while (at < end && is_digit(*at)) at++;
  return at;
}

static const char *check_number(const char *at, const char *end) {
  at += *at == '-';
  at = at < end && *at == '0' ? at + 1 : check_digits(at, end);
  if (at && at < end && *at == '.') at = check_digits(at + 1, end);
  if (!at || at == end || (*at != 'e' && *at != 'E')) return at;
  if (++at < end && (*at == '+' || *at == '-')) at++;
  return check_digits(at, end);
}

static const char *check_escape(const char *at, const char *end) {
  if (++at == end) return NULL;
  if (*at != 'u') return *at && strchr("\"\\/bfnrt", *at) ? at + 1 : NULL;
  for (int i = 0; i < 4; i++)
    if (++at == end || hex_digit(*at) < 0) return NULL;
  return at + 1;
}

static const char *check_string(const char *at, const char *end) {
  if (at == end || *at++ != '"') return NULL;
  while (at && at < end && *at != '"') {
    size_t size = (unsigned char)*at < ' ' ? 0 : character_size(at, end);
    at = *at == '\\' ? check_escape(at, end) : size ? at + size : NULL;
  }
  return at && at < end ? at + 1 : NULL;
}

static const char *check_word(const char *at, const char *end, const char *word) {
  size_t size = strlen(word);
  return (size_t)(end - at) >= size && !memcmp(at, word, size) ? at + size : NULL;
}

static const char *check_value(const char *at, const char *end, int depth) {
  if (at == end) return NULL;
  if (*at == '"') return check_string(at, end);
  if (*at == 't') return check_word(at, end, "true");
  if (*at == 'f') return check_word(at, end, "false");
  if (*at == 'n') return check_word(at, end, "null");
  if (*at != '{' && *at != '[') return check_number(at, end);
  if (depth == MAX_DEPTH) return NULL;
  char closer = *at == '{' ? '}' : ']';
  at = skip_space(at + 1, end);
  if (at < end && *at == closer) return at + 1;
  for (;; at = skip_space(at + 1, end)) {
    if (closer == '}') {
      if (!(at = check_string(at, end))) return NULL;
      if (!(at = check_word(skip_space(at, end), end, ":"))) return NULL;
    }
    if (!(at = check_value(skip_space(at, end), end, depth + 1))) return NULL;
    if ((at = skip_space(at, end)) == end) return NULL;
    if (*at != ',') return *at == closer ? at + 1 : NULL;
  }
}

static wt_json span(const char *start, const char *end) {
  return (wt_json){start, (size_t)(end - start)};
}

wt_json wt_parse(const char *text, size_t size) {
  if (!text) return (wt_json){0};
  const char *end = text + size, *after_mark = check_word(text, end, "\xEF\xBB\xBF");
  const char *start = skip_space(after_mark ? after_mark : text, end);
  const char *stop = check_value(start, end, 0);
  return stop && skip_space(stop, end) == end ? span(start, stop) : (wt_json){0};
}

// Reading JSON, which is known to be well formed

wt_kind wt_kind_of(wt_json value) {
  if (!value.size) return WT_MISSING;
  switch (value.text[0]) {
    case 'n': return WT_NULL;
    case 't': case 'f': return WT_BOOL;
    case '"': return WT_STRING;
    case '[': return WT_ARRAY;
    case '{': return WT_OBJECT;
    default: return WT_NUMBER;
  }
}

static const char *skip_string(const char *at, const char *end) {
  while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
    const char *slashes = at;
    while (slashes[-1] == '\\') slashes--;
    if ((at - slashes) % 2 == 0) return at + 1;
  }
  return end;
}

static const char *skip_value(const char *at, const char *end) {
  if (*at == '"') return skip_string(at, end);
  if (*at != '{' && *at != '[') {
    while (at < end && *at != ',' && *at != ']' && *at != '}' && !is_space(*at)) at++;
    return at;
  }
  size_t depth = 0;
  do {
    depth += *at == '{' || *at == '[';
    depth -= *at == '}' || *at == ']';
    at = *at == '"' ? skip_string(at, end) : at + 1;
  } while (depth && at < end);
  return at;
}

bool wt_next(wt_json parent, wt_json *key, wt_json *item) {
  wt_kind kind = wt_kind_of(parent);
  if (kind != WT_ARRAY && kind != WT_OBJECT) return false;
  const char *end = parent.text + parent.size - 1;
  const char *at = skip_space(item->size ? item->text + item->size : parent.text + 1, end);
  if (at >= end) return false;
  at = skip_space(at + (*at == ','), end);
  if (kind == WT_OBJECT) {
    const char *key_end = skip_string(at, end);
    if (key) *key = span(at, key_end);
    at = skip_space(skip_space(key_end, end) + 1, end);
  }
  *item = span(at, skip_value(at, end));
  return true;
}

static bool is_key(wt_json key, const char *wanted, size_t wanted_size) {
  const char *text = key.text + 1;
  size_t size = key.size - 2;
  if (memchr(text, '\\', size)) text = wt_string_sized(key, &size);
  return size == wanted_size && !memcmp(text, wanted, size);
}

wt_json wt_get(wt_json object, const char *key) {
  size_t size = strlen(key);
  for (wt_json name, item = {0}; wt_kind_of(object) == WT_OBJECT && wt_next(object, &name, &item);)
    if (is_key(name, key, size)) return item;
  return (wt_json){0};
}

static uint32_t read_hex4(const char *at) {
  uint32_t unit = 0;
  for (int i = 0; i < 4; i++) unit = unit << 4 | (uint32_t)hex_digit(at[i]);
  return unit;
}

// Reads the \u escape at *at, with its other half if it has one.
static uint32_t read_code_point(const char **at) {
  uint32_t high = read_hex4(*at + 2);
  *at += 6;
  if (high < 0xD800 || high > 0xDFFF) return high;
  uint32_t low = high < 0xDC00 && (*at)[0] == '\\' && (*at)[1] == 'u' ? read_hex4(*at + 2) : 0;
  if (low < 0xDC00 || low > 0xDFFF) return 0xFFFD;
  *at += 6;
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static char *write_utf8(char *to, uint32_t point) {
  static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
  int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  *to++ = (char)(leads[more] | point >> 6 * more);
  while (more--) *to++ = (char)(0x80 | (point >> 6 * more & 0x3F));
  return to;
}

const char *wt_string_sized(wt_json value, size_t *size) {
  static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
  *size = 0;
  if (wt_kind_of(value) != WT_STRING) return NULL;
  char *text = take(value.size), *to = text;
  for (const char *at = value.text + 1, *end = value.text + value.size - 1; at < end;) {
    if (*at != '\\') {
      *to++ = *at++;
    } else if (at[1] == 'u') {
      to = write_utf8(to, read_code_point(&at));
    } else {
      const char *letter = strchr(letters, at[1]);
      *to++ = letter ? controls[letter - letters] : at[1];
      at += 2;
    }
  }
  *to = 0;
  *size = (size_t)(to - text);
  return text;
}

const char *wt_string(wt_json value, const char *fallback) {
  size_t size;
  const char *text = wt_string_sized(value, &size);
  return text ? text : fallback;
}

// Reads what follows the e of a number. Past 2^40 only its sign matters.
static int64_t read_exponent(const char *at, const char *end) {
  int64_t exponent = 0, sign = at < end && *at == '-' ? -1 : 1;
  for (; at < end && exponent >> 40 == 0; at++)
    if (is_digit(*at)) exponent = exponent * 10 + (*at - '0');
  return sign * exponent;
}

bool wt_int(wt_json value, int64_t *into) {
  if (wt_kind_of(value) != WT_NUMBER) return false;
  bool negative = value.text[0] == '-';
  const char *at = value.text + negative, *end = value.text + value.size, *mark = at;
  while (mark < end && *mark != 'e' && *mark != 'E') mark++;
  // How many more digits, written or implied, stand before the decimal point.
  int64_t whole = check_digits(at, end) - at + (mark < end ? read_exponent(mark + 1, end) : 0);
  uint64_t magnitude = 0, limit = (uint64_t)INT64_MAX + negative;
  for (; at < mark || (whole > 0 && magnitude); at += at < mark) {
    if (at < mark && *at == '.') continue;
    unsigned digit = at < mark ? (unsigned)(*at - '0') : 0;
    if (whole-- <= 0) {
      if (digit) return false;
    } else {
      if (magnitude > (limit - digit) / 10) return false;
      magnitude = magnitude * 10 + digit;
    }
  }
  *into = negative && magnitude ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
  return true;
}

bool wt_double(wt_json value, double *into) {
  if (wt_kind_of(value) != WT_NUMBER) return false;
  double number = strtod(memcpy(wt_alloc(value.size + 1), value.text, value.size), NULL);
  if (isfinite(number)) *into = number;
  return isfinite(number);
}

bool wt_bool(wt_json value, bool *into) {
  if (wt_kind_of(value) == WT_BOOL) *into = value.text[0] == 't';
  return wt_kind_of(value) == WT_BOOL;
}

// Writing JSON

// Lengthens the text, and returns the new part.
static char *extend(wt_writer *w, size_t size) {
  if (!w->text || size > w->room - w->size) {
    if (size > SIZE_MAX / 4 || w->room > SIZE_MAX / 4) wt_panic("the JSON is too large");
    w->room = 2 * w->room + size + 256;
    char *larger = take(w->room);
    w->text = w->size ? memcpy(larger, w->text, w->size) : larger;
  }
  w->size += size;
  return w->text + w->size - size;
}

static void append(wt_writer *w, const char *text, size_t size) {
  if (size) memcpy(extend(w, size), text, size);
}

static void append_text(wt_writer *w, const char *text) { append(w, text, strlen(text)); }

static const char hex_digits[] = "0123456789ABCDEF";

static void append_quoted(wt_writer *w, const char *text, size_t size) {
  const char *end = text + size, *pending = text;
  append_text(w, "\"");
  for (const char *at = text; at < end;) {
    unsigned char c = (unsigned char)*at;
    size_t plain = c < ' ' || c == '"' || c == '\\' ? 0 : character_size(at, end);
    if (plain) {
      at += plain;
      continue;
    }
    append(w, pending, (size_t)(at - pending));
    if (c >= 0x80) append_text(w, "\xEF\xBF\xBD");
    else if (c >= ' ' || c == '\n') append(w, (char[]){'\\', c == '\n' ? 'n' : *at}, 2);
    else append(w, (char[]){'\\', 'u', '0', '0', hex_digits[c >> 4], hex_digits[c & 15]}, 6);
    pending = ++at;
  }
  append(w, pending, (size_t)(end - pending));
  append_text(w, "\"");
}

static void begin_value(wt_writer *w, const char *key) {
  char last = w->size ? w->text[w->size - 1] : '[';
  if (last != '[' && last != '{') append_text(w, ",");
  if (!key) return;
  append_quoted(w, key, strlen(key));
  append_text(w, ":");
}

static void put_raw(wt_writer *w, const char *key, const char *text) {
  begin_value(w, key);
  append_text(w, text);
}

void wt_put_string_sized(wt_writer *w, const char *key, const char *text, size_t size) {
  begin_value(w, key);
  if (text) append_quoted(w, text, size);
  else append_text(w, "null");
}

void wt_put_string(wt_writer *w, const char *key, const char *text) {
  wt_put_string_sized(w, key, text, text ? strlen(text) : 0);
}

static void put_if_set(wt_writer *w, const char *key, const char *text) {
  if (is_set(text)) wt_put_string(w, key, text);
}

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void wt_put_base64(wt_writer *w, const char *key, const void *data, size_t size) {
  const unsigned char *bytes = data;
  put_raw(w, key, "\"");
  char *to = extend(w, (size + 2) / 3 * 4);
  for (size_t at = 0; at < size; at += 3) {
    uint32_t group = 0;
    for (size_t i = 0; i < 3; i++) group = group << 8 | (at + i < size ? bytes[at + i] : 0u);
    for (size_t i = 0; i < 4; i++)
      *to++ = at + i <= size ? base64_digits[group >> (18 - 6 * i) & 63] : '=';
  }
  append_text(w, "\"");
}

static const char *read_base64(wt_json value, size_t *size) {
  char *bytes = wt_alloc(value.size);
  uint32_t bits = 0;
  int count = 0;
  const char *at = wt_string(value, ""), *digit;
  for (*size = 0; *at && (digit = strchr(base64_digits, *at)); at++) {
    bits = bits << 6 | (uint32_t)(digit - base64_digits);
    if ((count += 6) >= 8) bytes[(*size)++] = (char)(bits >> (count -= 8));
  }
  return bytes;
}

void wt_put_int(wt_writer *w, const char *key, int64_t number) {
  char text[24];
  snprintf(text, sizeof text, "%lld", (long long)number);
  put_raw(w, key, text);
}

void wt_put_double(wt_writer *w, const char *key, double number) {
  char text[32] = "null";
  // 17 digits always read back as the same number; fewer look better if they do.
  for (int digits = isnormal(number) ? 15 : 1; digits <= 17 && isfinite(number); digits++) {
    snprintf(text, sizeof text, "%.*g", digits, number);
    if (strtod(text, NULL) == number) break;
  }
  put_raw(w, key, text);
}

void wt_put_bool(wt_writer *w, const char *key, bool value) {
  put_raw(w, key, value ? "true" : "false");
}

void wt_put_json(wt_writer *w, const char *key, wt_json value) {
  put_raw(w, key, value.size ? "" : "null");
  append(w, value.text, value.size);
}

void wt_put_members(wt_writer *w, wt_json object) {
  if (wt_kind_of(object) != WT_OBJECT) return;
  const char *end = object.text + object.size - 1, *start = skip_space(object.text + 1, end);
  if (start < end) wt_put_json(w, NULL, span(start, end));
}

void wt_open_object(wt_writer *w, const char *key) { put_raw(w, key, "{"); }
void wt_close_object(wt_writer *w) { append_text(w, "}"); }
void wt_open_array(wt_writer *w, const char *key) { put_raw(w, key, "["); }
void wt_close_array(wt_writer *w) { append_text(w, "]"); }
wt_json wt_written(const wt_writer *w) { return (wt_json){w->text, w->size}; }

static wt_writer new_object(void) {
  wt_writer w = {0};
  wt_open_object(&w, NULL);
  return w;
}

static wt_json closed(wt_writer *object) {
  wt_close_object(object);
  return wt_written(object);
}

// Logs, progress and content

WT_HOST_FUNCTION(log_write, "log.write")
WT_HOST_FUNCTION(progress_report, "progress.report")

// A report that the host would not take is no reason to fail the call.
static void ignore(wt_error error) { (void)error; }

void wt_log(wt_level level, const char *format, ...) {
  static const char *const levels[] = {"debug", "info", "warn", "error"};
  const char *message;
  FORMAT_INTO(message, format);
  wt_writer request = new_object();
  wt_put_string(&request, "level", levels[(unsigned)level > WT_ERROR ? WT_ERROR : level]);
  wt_put_string(&request, "message", message);
  ignore(log_write(closed(&request), NULL));
}

void wt_progress(double done, double total, const char *message) {
  wt_writer request = new_object();
  wt_put_double(&request, "progress", isfinite(done) ? done : 0);
  if (total > 0) wt_put_double(&request, "total", total);
  put_if_set(&request, "message", message);
  ignore(progress_report(closed(&request), NULL));
}

// The blocks of this call, with commas between them.
static wt_writer content;

static void open_block(const char *type) {
  wt_open_object(&content, NULL);
  wt_put_string(&content, "type", type);
}

static void put_address(const char *uri, const char *mime_type) {
  wt_put_string(&content, "uri", uri);
  put_if_set(&content, "mimeType", mime_type);
}

static void open_resource(const char *uri, const char *mime_type) {
  open_block("resource");
  wt_open_object(&content, "resource");
  put_address(uri, mime_type);
}

static void attach_media(const char *type, const char *mime_type, const void *data, size_t size) {
  open_block(type);
  wt_put_string(&content, "mimeType", mime_type);
  wt_put_base64(&content, "data", data, size);
  wt_close_object(&content);
}

void wt_attach_text(const char *text) {
  open_block("text");
  wt_put_string(&content, "text", text);
  wt_close_object(&content);
}

void wt_attach_image(const char *mime_type, const void *data, size_t size) {
  attach_media("image", mime_type, data, size);
}

void wt_attach_audio(const char *mime_type, const void *data, size_t size) {
  attach_media("audio", mime_type, data, size);
}

void wt_attach_text_resource(const char *uri, const char *mime_type, const char *text) {
  open_resource(uri, mime_type);
  wt_put_string(&content, "text", text);
  append_text(&content, "}}");
}

void wt_attach_blob_resource(const char *uri, const char *mime_type, const void *data, size_t size) {
  open_resource(uri, mime_type);
  wt_put_base64(&content, "blob", data, size);
  append_text(&content, "}}");
}

void wt_attach_resource_link(const char *uri, const char *mime_type, const char *name) {
  open_block("resource_link");
  put_address(uri, mime_type);
  wt_put_string(&content, "name", name);
  wt_close_object(&content);
}

static void put_content(wt_writer *w, const char *key) {
  wt_open_array(w, key);
  append(w, content.text, content.size);
  wt_close_array(w);
}

// Host functions

WT_HOST_FUNCTION(catalog_search, "catalog.search")
WT_HOST_FUNCTION(catalog_get, "catalog.get")
WT_HOST_FUNCTION(catalog_services, "catalog.services")
WT_HOST_FUNCTION(catalog_match, "catalog.match")
WT_HOST_FUNCTION(catalog_list_services, "catalog.list_services")
WT_HOST_FUNCTION(kv_get, "kv.get")
WT_HOST_FUNCTION(kv_set, "kv.set")
WT_HOST_FUNCTION(kv_delete, "kv.delete")
WT_HOST_FUNCTION(kv_list, "kv.list")
WT_HOST_FUNCTION(tools_call, "tools.call")
WT_HOST_FUNCTION(tools_call_many, "tools.call_many")
WT_HOST_FUNCTION(tools_list, "tools.list")
WT_HOST_FUNCTION(http_request, "http.request")

static wt_error error_in(wt_json reply) {
  wt_json error = wt_get(reply, "error");
  struct wt_failure *failure = wt_alloc(sizeof *failure);
  failure->code = wt_string(wt_get(error, "code"), "tool_error");
  failure->message = wt_string(wt_get(error, "message"), "");
  failure->tool_code = wt_string(wt_get(error, "toolCode"), NULL);
  return failure;
}

static wt_json object_of(const char *key, const char *text) {
  wt_writer object = new_object();
  if (text) wt_put_string(&object, key, text);
  return closed(&object);
}

wt_error wt_catalog_search(wt_catalog_query query, wt_json *page) {
  wt_writer request = new_object();
  put_if_set(&request, "query", query.query);
  put_if_set(&request, "service", query.service);
  put_if_set(&request, "verdict", query.verdict);
  put_if_set(&request, "rule_name", query.rule_name);
  put_if_set(&request, "since", query.since);
  put_if_set(&request, "order_by", query.order_by);
  put_if_set(&request, "until", query.until);
  put_if_set(&request, "first_seen_since", query.first_seen_since);
  put_if_set(&request, "tag", query.tag);
  put_if_set(&request, "cursor", query.cursor);
  if (query.hint) wt_put_bool(&request, "hint", true);
  if (query.limit) wt_put_int(&request, "limit", query.limit);
  return catalog_search(closed(&request), page);
}

wt_error wt_catalog_match(const char *line, const char *service, int limit, wt_json *patterns) {
  wt_writer request = new_object();
  put_if_set(&request, "line", line);
  put_if_set(&request, "service", service);
  if (limit) wt_put_int(&request, "limit", limit);
  wt_error error = catalog_match(closed(&request), patterns);
  *patterns = wt_get(*patterns, "patterns");
  return error;
}

wt_error wt_catalog_list_services(const char *query, int limit, const char *cursor, wt_json *page) {
  wt_writer request = new_object();
  put_if_set(&request, "query", query);
  put_if_set(&request, "cursor", cursor);
  if (limit) wt_put_int(&request, "limit", limit);
  return catalog_list_services(closed(&request), page);
}

wt_error wt_catalog_get(const char *id, wt_json *pattern) {
  wt_error error = catalog_get(object_of("id", id), pattern);
  *pattern = wt_get(*pattern, "pattern");
  return error;
}

wt_error wt_catalog_services(const char *name, wt_json *services) {
  wt_error error = catalog_services(object_of("name", is_set(name) ? name : NULL), services);
  *services = wt_get(*services, "services");
  return error;
}

// Writing such a key as JSON would change it, and two could become one.
static wt_error check_key(const char *key) {
  if (!key || is_utf8(key, strlen(key))) return NULL;
  return wt_fail(NULL, "the key \"%.100s\" is not UTF-8; write binary keys in hexadecimal", key);
}

wt_error wt_kv_get(const char *key, wt_json *value) {
  *value = (wt_json){0};
  wt_error error = check_key(key);
  if (!error) error = kv_get(object_of("key", key), value);
  *value = wt_get(*value, "value");
  return error;
}

wt_error wt_kv_set(const char *key, wt_json value) {
  wt_writer request = new_object();
  wt_put_string(&request, "key", key);
  wt_put_json(&request, "value", value);
  wt_error error = check_key(key);
  return error ? error : kv_set(closed(&request), NULL);
}

wt_error wt_kv_delete(const char *key) {
  wt_error error = check_key(key);
  return error ? error : kv_delete(object_of("key", key), NULL);
}

wt_error wt_kv_list(const char *prefix, const char *after, wt_json *page) {
  wt_writer request = new_object();
  put_if_set(&request, "prefix", prefix);
  put_if_set(&request, "after", after);
  return kv_list(closed(&request), page);
}

static wt_json encode_tool_call(const char *uses, wt_json with) {
  wt_writer call = new_object();
  wt_put_string(&call, "uses", uses);
  wt_put_json(&call, "with", with);
  return closed(&call);
}

wt_error wt_tools_call(const char *uses, wt_json with, wt_json *output) {
  return tools_call(encode_tool_call(uses, with), output);
}

wt_error wt_tools_call_many(wt_tool_call *calls, size_t count) {
  wt_writer request = new_object();
  wt_open_array(&request, "calls");
  for (size_t i = 0; i < count; i++) wt_put_json(&request, NULL, encode_tool_call(calls[i].uses, calls[i].with));
  wt_close_array(&request);
  wt_json reply, result = {0};
  wt_error error = tools_call_many(closed(&request), &reply);
  wt_json results = wt_get(reply, "results");
  for (size_t i = 0; i < count && wt_next(results, NULL, &result); i++) {
    calls[i].output = wt_get(result, "output");
    calls[i].error = calls[i].output.size ? NULL : error_in(result);
  }
  return error;
}

wt_error wt_tools_list(wt_json *operations) {
  wt_error error = tools_list(object_of(NULL, NULL), operations);
  *operations = wt_get(*operations, "operations");
  return error;
}

static wt_json encode_http(wt_http_request request) {
  wt_writer w = new_object();
  wt_put_string(&w, "method", is_set(request.method) ? request.method : "GET");
  wt_put_string(&w, "url", request.url);
  if (request.no_redirects) wt_put_bool(&w, "followRedirects", false);
  if (request.headers && request.headers[0]) {
    wt_open_object(&w, "headers");
    for (const char *const *header = request.headers; header[0] && header[1]; header += 2)
      wt_put_string(&w, header[0], header[1]);
    wt_close_object(&w);
  }
  if (!is_utf8(request.body, request.body_size))
    wt_put_base64(&w, "bodyBase64", request.body, request.body_size);
  else if (request.body_size)
    wt_put_string_sized(&w, "body", request.body, request.body_size);
  return closed(&w);
}

wt_error wt_http(wt_http_request request, wt_http_response *response) {
  wt_json reply;
  wt_error error = http_request(encode_http(request), &reply);
  int64_t status = 0;
  wt_int(wt_get(reply, "status"), &status);
  *response = (wt_http_response){.status = (int)status, .headers = wt_get(reply, "headers")};
  response->body = wt_string_sized(wt_get(reply, "body"), &response->body_size);
  if (!response->body) response->body = read_base64(wt_get(reply, "bodyBase64"), &response->body_size);
  if (!response->body_size) response->body = "";
  return error;
}

const char *wt_url_escape(const char *text) {
  wt_writer w = {0};
  for (; *text; text++) {
    unsigned char c = (unsigned char)*text;
    bool plain = is_digit(*text) || ((c | 32) >= 'a' && (c | 32) <= 'z') || strchr("-._~", c);
    if (plain) append(&w, text, 1);
    else append(&w, (char[]){'%', hex_digits[c >> 4], hex_digits[c & 15]}, 3);
  }
  append(&w, "", 1);
  return w.text;
}

// Calls

static struct warm_up {
  void (*run)(void);
  struct warm_up *next;
} *warm_ups, **warm_ups_end = &warm_ups;

static bool is_set_up;

void wt_warm_up(void (*warm)(void)) {
  if (!warm_ups_end) wt_panic("call wt_warm_up from set_up");
  *warm_ups_end = wt_alloc(sizeof **warm_ups_end);
  (*warm_ups_end)->run = warm;
  warm_ups_end = &(*warm_ups_end)->next;
}

// Sets the tool up, the first time, and forgets the last call.
static void begin(void) {
  if (!is_set_up) {
#ifdef __wasm__
    setvbuf(stdout, NULL, _IOLBF, 0); // a trap would lose the lines in the buffer
#endif
    if (wt_this_tool.set_up) wt_this_tool.set_up();
    arena_kept = arena_used;
    blocks_kept = blocks;
    warm_ups_end = NULL;
    for (const struct warm_up *warm = warm_ups; warm; warm = warm->next) warm->run();
    fflush(NULL);
    is_set_up = true;
  }
  release_call();
  content = (wt_writer){0};
}

static wt_error run(const char *name, wt_json arguments, wt_writer *w, const char *key) {
  for (const wt_operation *op = wt_this_tool.operations; op && op->name; op++) {
    if (strcmp(op->name, name) != 0) continue;
    if (!op->handler) wt_panic("the operation %s has no handler", name);
    wt_open_object(w, key);
    wt_error error = op->handler(arguments, w);
    wt_close_object(w);
    fflush(NULL); // a module never exits, which is when C would do this
    return error;
  }
  return wt_fail("unknown_operation", "no operation is named %s", name);
}

#ifdef __wasm__

__attribute__((import_module("wasmtool_v1"), import_name("read"))) void wt_import_read(char *into);
__attribute__((import_module("wasmtool_v1"), import_name("respond"))) void wt_import_respond(
    const char *response, size_t size);

static wt_json read_pending(size_t size) {
  char *text = take(size);
  wt_import_read(text);
  return (wt_json){text, size};
}

static void respond(wt_writer *response) {
  wt_close_object(response);
  wt_import_respond(response->text, response->size);
}

// The host writes "with" and "output" last. Where one of them follows at, it is
// cut out without being read. It may have space around it, and a wt_json has none.
static wt_json last_member(wt_json message, const char *at, const char *lead, const char *key) {
  const char *end = message.text + message.size - 1, *start = check_word(at, end, lead);
  if (!start) return wt_get(message, key);
  while (is_space(end[-1])) end--;
  return span(skip_space(start, end), end);
}

wt_error wt_internal_receive(size_t size, wt_json *reply) {
  wt_json message = read_pending(size);
  wt_json output = last_member(message, message.text, "{\"output\":", "output");
  if (reply) *reply = output;
  return output.size ? NULL : error_in(message);
}

__attribute__((export_name("wasmtool_warm"))) void wt_export_warm(void) {
  begin();
  // A call that has to grow the memory makes the reset slower.
  void *volatile heap = malloc(32 << 10);
  free(heap);
}

static void put_schema(wt_writer *w, const wt_operation *op, const char *key, const char *schema) {
  if (!schema) return;
  wt_json checked = wt_parse(schema, strlen(schema));
  if (!checked.size) wt_panic("the %s of %s is not valid JSON", key, op->name);
  wt_put_json(w, key, checked);
}

__attribute__((export_name("wasmtool_describe"))) void wt_export_describe(void) {
  begin();
  wt_writer w = new_object();
  wt_put_string(&w, "name", is_set(wt_this_tool.name) ? wt_this_tool.name : "tool");
  put_if_set(&w, "version", wt_this_tool.version);
  put_if_set(&w, "description", wt_this_tool.description);
  wt_open_array(&w, "operations");
  for (const wt_operation *op = wt_this_tool.operations; op && op->name; op++) {
    wt_open_object(&w, NULL);
    wt_put_string(&w, "name", op->name);
    put_if_set(&w, "description", op->description);
    put_schema(&w, op, "inputSchema", op->input_schema);
    put_schema(&w, op, "outputSchema", op->output_schema);
    wt_put_bool(&w, "readOnly", op->read_only);
    wt_close_object(&w);
  }
  wt_close_array(&w);
  respond(&w);
}

// The C library's rand would give every call the same numbers. This one is
// seeded anew in each call that does not seed it itself.
static uint64_t random_state;
static bool random_is_seeded;

__attribute__((weak)) void srandom(unsigned seed) {
  random_state = seed;
  random_is_seeded = true;
}

__attribute__((weak)) long random(void) {
  if (!random_is_seeded && getentropy(&random_state, sizeof random_state) != 0)
    wt_panic("the host gave no random bytes");
  random_is_seeded = true;
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (long)(random_state >> 33);
}

__attribute__((weak)) void srand(unsigned seed) { srandom(seed); }
__attribute__((weak)) int rand(void) { return (int)random(); }

__attribute__((export_name("wasmtool_call"))) void wt_export_call(size_t size) {
  begin();
  random_is_seeded = false;
  wt_json request = read_pending(size), name = wt_get(request, "operation");
  wt_json arguments = last_member(request, name.text + name.size, ",\"with\":", "with");
  wt_writer response = new_object();
  wt_error error = run(wt_string(name, ""), arguments, &response, "output");
  if (error) {
    response = new_object();
    wt_open_object(&response, "error");
    wt_put_string(&response, "code", error->code);
    wt_put_string(&response, "message", error->message);
    wt_close_object(&response);
  } else if (content.size) {
    put_content(&response, "content");
  }
  respond(&response);
}

#else

wt_error (*wt_test_host)(const char *function, wt_json request, const char **reply);

// Copies the text, which may lie on the stack of a test.
static wt_json parse_object(const char *what, const char *text, size_t size) {
  wt_json object = wt_parse(size ? memcpy(take(size), text, size) : NULL, size);
  if (wt_kind_of(object) != WT_OBJECT) wt_panic("%s is not a JSON object: %.*s", what, (int)size, text);
  return object;
}

wt_error wt_internal_ask(const char *function, wt_json request, wt_json *reply) {
  const char *text = "{}";
  wt_error error = NULL;
  request = parse_object("the request to a host function", request.text, request.size);
  if (wt_test_host && is_set_up)
    error = wt_test_host(function, request, &text);
  else if (strcmp(function, "log.write") != 0 && strcmp(function, "progress.report") != 0)
    error = wt_fail("denied", "there is no %s; set wt_test_host to answer it", function);
  if (reply) *reply = error ? (wt_json){0} : parse_object("the reply", text, strlen(text));
  return error;
}

wt_error wt_test_call(const char *operation, const char *arguments, wt_json *output) {
  // The arguments may lie in the memory of the last call, which begin frees.
  size_t size = strlen(arguments);
  char *saved = malloc(size + 1);
  if (!saved) wt_panic("no memory for the arguments");
  memcpy(saved, arguments, size + 1);
  begin();
  wt_json input = parse_object("the input", saved, size);
  free(saved);
  wt_writer w = {0};
  wt_error error = run(operation, input, &w, NULL);
  *output = error ? (wt_json){0} : parse_object("the output", w.text, w.size);
  return error;
}

wt_json wt_test_content(void) {
  wt_writer w = {0};
  put_content(&w, NULL);
  return wt_written(&w);
}

#endif
