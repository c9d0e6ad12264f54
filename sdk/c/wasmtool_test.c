// Tests the JSON code and the fake host natively, where sanitizers can watch.
// sdk/conformance tests the rest in the sandbox.
#include "wasmtool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;

#define CHECK(condition, about) \
  ((condition) ? 0 : (failures++, printf("line %d: %s: %s\n", __LINE__, #condition, about)))
#define EACH(name, ...) for (const char *const *name = (const char *const[]){__VA_ARGS__, NULL}; *name; name++)

static wt_json parse(const char *text) { return wt_parse(text, strlen(text)); }

static bool is(wt_json value, const char *text) {
  return value.size == strlen(text) && !memcmp(value.text, text, value.size);
}

static void test_checking(void) {
  EACH(good, "0", "-0.5e+3", " [ ] ", "{ \"a\" : [1 , {\"b\":null}] }", "\"\\u00e9\\n\"", "\xEF\xBB\xBFtrue")
    CHECK(parse(*good).size, *good);
  EACH(bad, "", "01", "-", "1.", "1e", "[1,]", "{\"a\"}", "{\"a\":1,}", "{1:2}", "[1}", "\"\\x\"", "\"\\u12\"",
       "\"\n\"", "\"\xFF\"", "\"\xED\xA0\x80\"", "\"\xC0\x80\"", "nul", "1 2", "\"open")
    CHECK(!parse(*bad).size, *bad);
  char deep[402];
  memset(deep, '[', 201);
  memset(deep + 201, ']', 201);
  CHECK(wt_parse(deep + 1, 400).size && !wt_parse(deep, 402).size, "the limit on nesting");
}

static void walk(wt_json value, wt_writer *copy, const char *key) {
  int64_t whole;
  double number;
  wt_int(value, &whole);
  wt_double(value, &number);
  wt_json name = {0}, item = {0};
  switch (wt_kind_of(value)) {
    case WT_OBJECT:
      wt_open_object(copy, key);
      while (wt_next(value, &name, &item)) walk(item, copy, wt_string(name, NULL));
      wt_close_object(copy);
      break;
    case WT_ARRAY:
      wt_open_array(copy, key);
      while (wt_next(value, NULL, &item)) walk(item, copy, NULL);
      wt_close_array(copy);
      break;
    case WT_STRING: wt_put_string(copy, key, wt_string(value, NULL)); break;
    default: wt_put_json(copy, key, value);
  }
}

// Whatever wt_parse accepts can be read without leaving its bytes, and copied.
static void test_damaged_text(void) {
  const char sample[] = "{\"a\\\\\" : [ -1.5e3, \"\\ud83d\\ude00\\\"\xC3\xA9\", {}, [true]], \"b\":{\"c\":null}}";
  const char damage[] = "\"\\{}[],: 0e-.u\xF0";
  for (size_t size = 1; size < sizeof sample; size++)
    for (size_t at = 0; at < size; at++)
      for (size_t d = 0; d < sizeof damage; d++) {
        char *text = memcpy(malloc(size), sample, size);
        text[at] = damage[d];
        wt_writer copy = {0};
        wt_json value = wt_parse(text, size);
        if (value.size) walk(value, &copy, NULL);
        CHECK(!value.size || wt_parse(copy.text, copy.size).size, "a copy");
        free(text);
      }
}

static void test_integers(void) {
  struct { const char *text; int64_t want; } exact[] = {
      {"9007199254740993", 9007199254740993}, {"9223372036854775807", INT64_MAX},
      {"-9223372036854775808", INT64_MIN}, {"-0", 0}, {"2.0", 2}, {"1.5e3", 1500},
      {"1200E-2", 12}, {"0.01e2", 1}, {"0e99999999999999999999", 0}};
  int64_t got;
  for (size_t i = 0; i < sizeof exact / sizeof *exact; i++)
    CHECK(wt_int(parse(exact[i].text), &got) && got == exact[i].want, exact[i].text);
  EACH(inexact, "9223372036854775808", "-9223372036854775809", "1.5", "1e19", "1e-1", "1e99999999999999", "\"1\"")
    CHECK(!wt_int(parse(*inexact), &got), *inexact);
}

static void test_text(void) {
  CHECK(!strcmp(wt_string(parse("\"\\ud83d\\ude00\\ud83d\\/\\t\""), ""), "\xF0\x9F\x98\x80\xEF\xBF\xBD/\t"), "escapes");
  CHECK(is(wt_get(parse("{\"ab\":1,\"\\u0061\":2}"), "a"), "2"), "an escaped key");
  CHECK(!wt_get(parse("[\"a\"]"), "a").size && !wt_get((wt_json){0}, "a").size, "no object");
  CHECK(strlen(wt_format("%100000s", "wide")) == 100000, "text past the arena");
  wt_writer w = {0};
  wt_open_array(&w, NULL);
  wt_put_string_sized(&w, NULL, "\"\0\xFF", 3);
  wt_put_double(&w, NULL, 0.1);
  wt_put_double(&w, NULL, 0.1 + 0.2);
  wt_put_double(&w, NULL, strtod("inf", NULL));
  for (size_t size = 0; size <= 4; size++) wt_put_base64(&w, NULL, "abcd", size);
  wt_close_array(&w);
  CHECK(is(wt_written(&w), "[\"\\\"\\u0000\xEF\xBF\xBD\",0.1,0.30000000000000004,null,"
                           "\"\",\"YQ==\",\"YWI=\",\"YWJj\",\"YWJjZA==\"]"), "the writer");
}

static const char *kept;

static int denied_warm_ups;

static void warm(void) {
  wt_json value;
  wt_error error = wt_kv_get("k", &value);
  denied_warm_ups += kept && error && !strcmp(error->code, "denied");
}

static void set_up(void) {
  wt_warm_up(warm);
  wt_warm_up(warm);
  kept = wt_format("from %s", "set-up");
}

static wt_error recall(wt_json arguments, wt_writer *output) {
  wt_json value;
  wt_error error = wt_kv_get(wt_string(wt_get(arguments, "key"), ""), &value);
  wt_put_json(output, "value", value);
  wt_attach_text(kept);
  return error;
}

const wt_tool wt_this_tool = {
    .set_up = set_up, .operations = (const wt_operation[]){{.name = "recall", .handler = recall}, {0}}};

static wt_error store(const char *function, wt_json request, const char **reply) {
  CHECK(!strcmp(function, "kv.get") && is(request, "{\"key\":\"k\"}"), function);
  *reply = WT_JSON({"found": true, "value": 1.50});
  return NULL;
}

static void test_calls(void) {
  wt_json output;
  wt_error error = wt_test_call("recall", "{}", &output);
  CHECK(error && !strcmp(error->code, "denied"), "no host");
  error = wt_test_call("forget", "{}", &output);
  CHECK(error && !strcmp(error->code, "unknown_operation"), "no operation");
  wt_test_host = store;
  error = wt_kv_get("\xFF", &output);
  CHECK(error && strstr(error->message, "is not UTF-8"), "a binary key");
  error = wt_test_call("recall", wt_format("{\"key\":\"%s\"}", "k"), &output);
  CHECK(!error && is(output, "{\"value\":1.50}"), "a fake host");
  CHECK(is(wt_test_content(), "[{\"type\":\"text\",\"text\":\"from set-up\"}]"), "content");
}

int main(void) {
  test_calls();
  CHECK(denied_warm_ups == 2, "each warm-up runs once, after set_up, with nothing granted");
  test_checking();
  test_integers();
  test_text();
  test_damaged_text();
  return failures != 0;
}
