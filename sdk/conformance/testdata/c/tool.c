// The conformance tool in C.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "wasmtool.h"

WT_HOST_FUNCTION(mirror, "host.mirror")

#define HANDLER(name) \
  static wt_error name(__attribute__((unused)) wt_json in, __attribute__((unused)) wt_writer *out)

static int set_ups, calls;

static char warmed[64];

static void warm(void) {
  wt_error error = mirror(wt_parse("{}", 2), NULL);
  strcat(warmed, wt_format("%d %s", set_ups, error->code));
  if (getenv("DRAW")) rand();
}

static void set_up(void) {
  wt_warm_up(warm);
  set_ups++;
  srand(1); // must not make every call draw the same numbers
}

static const char *text_of(wt_json in) { return wt_string(wt_get(in, "text"), ""); }

static wt_json first_of(wt_json array) {
  wt_json item = {0};
  wt_next(array, NULL, &item);
  return item;
}

HANDLER(echo) {
  wt_put_members(out, in);
  return NULL;
}

HANDLER(typed) {
  size_t size;
  int64_t whole;
  double real;
  bool flag;
  const char *text = wt_string_sized(wt_get(in, "text"), &size);
  if (!wt_int(wt_get(in, "whole"), &whole) || !wt_double(wt_get(in, "real"), &real) ||
      !wt_bool(wt_get(in, "flag"), &flag))
    return wt_invalid_input("a number is out of range");
  wt_put_string_sized(out, "text", text, size);
  wt_put_int(out, "whole", whole);
  wt_put_double(out, "real", real);
  wt_put_bool(out, "flag", flag);
  wt_open_array(out, "list");
  for (wt_json list = wt_get(in, "list"), item = {0}; wt_next(list, NULL, &item);) {
    if (!wt_int(item, &whole)) return wt_invalid_input("an item is out of range");
    wt_put_int(out, NULL, whole);
  }
  wt_close_array(out);
  return NULL;
}

HANDLER(fail) {
  const char *code = text_of(in);
  wt_attach_text("dropped");
  wt_open_array(out, "unfinished");
  if (strcmp(code, "input") == 0) return wt_invalid_input("no %s", "good");
  return wt_fail(strcmp(code, "plain") == 0 ? NULL : code, "no good");
}

HANDLER(give_up) { wt_panic("%s", text_of(in)); }

HANDLER(report) {
  for (wt_level level = WT_DEBUG; level <= WT_ERROR; level++) wt_log(level, "%s", text_of(in));
  wt_progress(0.5, 0, NULL);
  wt_progress(2, 4, text_of(in));
  return NULL;
}

HANDLER(content) {
  const unsigned char data[] = {0xff, 0, 1};
  wt_attach_text(text_of(in));
  wt_attach_image("image/png", data, 1);
  wt_attach_audio("audio/wav", data, 2);
  wt_attach_text_resource("file:///a", NULL, text_of(in));
  wt_attach_blob_resource("file:///b", "font/ttf", data, 3);
  wt_attach_resource_link("file:///c", "text/csv", "c");
  return NULL;
}

HANDLER(read_system) {
  wt_put_string(out, "random", wt_format("%d %ld", rand(), random()));
  wt_put_int(out, "seconds", time(NULL));
  wt_put_string(out, "units", getenv("UNITS"));
  wt_put_string(out, "warmed", warmed);
  return NULL;
}

HANDLER(state) {
  wt_put_int(out, "setUps", set_ups);
  wt_put_int(out, "calls", ++calls);
  return NULL;
}

HANDLER(read_catalog) {
  wt_catalog_query query = {.query = text_of(in), .service = "ORDERS", .verdict = "known", .rule_name = "db",
                            .since = "2020-01-01T00:00:00Z", .order_by = "last_seen_desc", .limit = 1};
  wt_json page, pattern, absent, all, named;
  wt_error error;
  if ((error = wt_catalog_search(query, &page)) ||
      (error = wt_catalog_get(wt_string(wt_get(first_of(wt_get(page, "patterns")), "id"), ""), &pattern)) ||
      (error = wt_catalog_get("absent", &absent)) || (error = wt_catalog_services(NULL, &all)) ||
      (error = wt_catalog_services("orders", &named)))
    return error;
  int count = 0;
  for (wt_json item = {0}; wt_next(all, NULL, &item);) count++;
  wt_put_json(out, "total", wt_get(page, "total_matched"));
  wt_put_json(out, "pattern", pattern);
  wt_put_bool(out, "absent", wt_kind_of(absent) == WT_MISSING);
  wt_put_int(out, "services", count);
  wt_put_json(out, "service", first_of(named));
  return NULL;
}

HANDLER(ask_catalog) {
  wt_catalog_query query = {.until = "2025-08-01T00:00:00Z", .first_seen_since = "2020-01-01T00:00:00Z", .limit = 1};
  wt_json first, second, none, fitting, services, rest, named;
  wt_error error = wt_catalog_search(query, &first);
  query.cursor = wt_string(wt_get(first, "next_cursor"), NULL);
  if (error || (error = wt_catalog_search(query, &second)) ||
      (error = wt_catalog_search((wt_catalog_query){.tag = "absent", .hint = true}, &none)) ||
      (error = wt_catalog_match(text_of(in), "billing", 1, &fitting)) ||
      (error = wt_catalog_list_services(NULL, 1, NULL, &services)) ||
      (error = wt_catalog_list_services(NULL, 0, wt_string(wt_get(services, "next_cursor"), NULL), &rest)) ||
      (error = wt_catalog_list_services("BILL", 0, NULL, &named)))
    return error;
  wt_put_json(out, "second", wt_get(first_of(wt_get(second, "patterns")), "id"));
  wt_put_bool(out, "last", wt_kind_of(wt_get(second, "next_cursor")) == WT_MISSING);
  wt_put_json(out, "hint", wt_get(none, "hint"));
  wt_put_json(out, "match", wt_get(first_of(fitting), "id"));
  wt_put_json(out, "service", wt_get(first_of(wt_get(rest, "services")), "name"));
  wt_put_json(out, "named", wt_get(named, "total_matched"));
  return NULL;
}

HANDLER(use_store) {
  wt_json value, page;
  wt_error error = wt_kv_get(text_of(in), &value);
  bool found = wt_kind_of(value) != WT_MISSING;
  if (error || (found && ((error = wt_kv_set("copy", value)) || (error = wt_kv_delete(text_of(in))))))
    return error;
  error = wt_kv_list("p", "p1", &page);
  wt_put_bool(out, "found", found);
  wt_put_members(out, page);
  return error;
}

HANDLER(fetch_and_post) {
  wt_http_response got, posted;
  wt_http_request get = {.url = wt_format("https://example.com/?q=%s", wt_url_escape(text_of(in)))};
  wt_error error = wt_http(get, &got);
  if (error) return error;
  wt_put_int(out, "status", got.status);
  const char *headers[] = {"x-kind", wt_string(wt_get(got.headers, "x-kind"), ""), NULL};
  wt_http_request post = {.method = "POST", .url = "https://example.com/", .headers = headers,
                          .body = got.body, .body_size = got.body_size, .no_redirects = true};
  return wt_http(post, &posted);
}

HANDLER(ask_host) {
  wt_json reply;
  wt_error error = mirror(in, &reply);
  wt_put_members(out, reply);
  return error;
}

HANDLER(tool_code) {
  wt_json output;
  wt_put_string(out, "toolCode", wt_tools_call("tool.bare.fail", in, &output)->tool_code);
  return NULL;
}

HANDLER(call_tools) {
  wt_json listed, operation = {0};
  wt_error error = wt_tools_list(&listed);
  const char *uses = wt_string(wt_get(first_of(listed), "uses"), "");
  wt_tool_call batch[] = {{.uses = "tool.bare.state"}, {.uses = uses}};
  if (error || (error = wt_tools_call(uses, in, &batch[1].with)) || (error = wt_tools_call_many(batch, 2))) return error;
  int count = 0;
  while (wt_next(listed, NULL, &operation)) count++;
  wt_put_int(out, "listed", count);
  wt_put_json(out, "description", wt_get(first_of(listed), "description"));
  wt_put_string(out, "refused", batch[0].error->code);
  wt_put_json(out, "echoed", batch[1].output);
  return batch[1].error;
}

static const char values_schema[] = WT_JSON({
  "type": "object",
  "properties": {
    "text": {"type": "string"}, "whole": {"type": "integer"}, "real": {"type": "number"},
    "flag": {"type": "boolean"}, "list": {"type": "array", "items": {"type": "integer"}}
  },
  "required": ["text", "whole", "real", "flag", "list"],
  "additionalProperties": false
});

static const wt_operation operations[] = {
    {.name = "echo", .description = "Returns its arguments.", .read_only = true, .handler = echo},
    {.name = "odd\"\\é", .handler = echo},
    {.name = "typed", .input_schema = values_schema, .output_schema = values_schema, .handler = typed},
    {.name = "fail", .handler = fail},
    {.name = "panic", .handler = give_up},
    {.name = "report", .handler = report},
    {.name = "content", .handler = content},
    {.name = "system", .handler = read_system},
    {.name = "state", .handler = state},
    {.name = "catalog", .handler = read_catalog},
    {.name = "questions", .handler = ask_catalog},
    {.name = "kv", .handler = use_store},
    {.name = "http", .handler = fetch_and_post},
    {.name = "host", .handler = ask_host},
    {.name = "tool_code", .handler = tool_code},
    {.name = "tools", .handler = call_tools},
    {0},
};

const wt_tool wt_this_tool = {"conformance", "1.2.3", "Shows what an SDK does.", set_up, operations};
