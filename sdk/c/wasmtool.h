// The SDK for writing wasmtool tools in C11. Compile wasmtool.c with your own
// sources, and define wt_this_tool in one of them.
//
// The host sets the module up once, takes a snapshot of memory, and starts
// every call from that snapshot. Every pointer that the SDK returns is valid
// until the call ends, or for ever if it came during set-up. Free none of them.
#ifndef WASMTOOL_H
#define WASMTOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WT_PRINTF(at) __attribute__((format(printf, at, at + 1)))
#define WT_CHECKED __attribute__((warn_unused_result))

// Memory and text

// Returns zeroed memory. It panics if there is none.
void *wt_alloc(size_t size);
// Like sprintf, into new memory.
const char *wt_format(const char *format, ...) WT_PRINTF(1);

// Errors

// A failure, or NULL for success. A handler passes one on by returning it.
typedef const struct wt_failure {
  const char *code, *message;
  // The other tool's own code, when a call of one ended with "tool_error"; or NULL.
  const char *tool_code;
} *wt_error;

// An error with a code of the tool's own, such as "not_found". The caller gets
// it as tool_error, with the code in toolCode.
wt_error wt_fail(const char *code, const char *format, ...) WT_PRINTF(2) WT_CHECKED;
// Tells the caller to change its arguments.
#define wt_invalid_input(...) wt_fail("invalid_input", __VA_ARGS__)
// Ends the call with a trap that carries this text.
_Noreturn void wt_panic(const char *format, ...) WT_PRINTF(1);

// Reading JSON

// One well-formed JSON value, as its text. The zero value is a missing one, and
// every function accepts that.
typedef struct {
  const char *text;
  size_t size;
} wt_json;

typedef enum { WT_MISSING, WT_NULL, WT_BOOL, WT_NUMBER, WT_STRING, WT_ARRAY, WT_OBJECT } wt_kind;

// Turns JSON that is written in the source into a C string.
#define WT_JSON(...) #__VA_ARGS__

// Checks text from elsewhere, such as an HTTP body. The result is missing if
// that is not JSON, or is nested more than 200 deep.
wt_json wt_parse(const char *text, size_t size);
wt_kind wt_kind_of(wt_json value);
// An object's member.
wt_json wt_get(wt_json object, const char *key);
// Steps through an array or an object. *item must be zero at first. key may be
// NULL; for an object it receives each key, as a JSON string.
bool wt_next(wt_json parent, wt_json *key, wt_json *item);
// A string's text in UTF-8, or fallback for any other value.
const char *wt_string(wt_json value, const char *fallback);
// Like wt_string, for text that may hold a zero byte. NULL for any other value.
const char *wt_string_sized(wt_json value, size_t *size);
// These leave *into alone and return false unless the value has that type. For
// wt_int it must be whole and fit, however it is written: nothing is rounded.
bool wt_int(wt_json value, int64_t *into);
bool wt_double(wt_json value, double *into);
bool wt_bool(wt_json value, bool *into);

// Writing JSON

// Writes one JSON value. The zero value is ready for use. In an object each
// wt_put and wt_open takes a key; anywhere else the key is NULL.
typedef struct {
  char *text;
  size_t size, room;
} wt_writer;

// NULL writes null. A byte that is not UTF-8 becomes U+FFFD.
void wt_put_string(wt_writer *w, const char *key, const char *text);
void wt_put_string_sized(wt_writer *w, const char *key, const char *text, size_t size);
void wt_put_base64(wt_writer *w, const char *key, const void *data, size_t size);
void wt_put_int(wt_writer *w, const char *key, int64_t number);
// JSON has no infinity or NaN, so those write null.
void wt_put_double(wt_writer *w, const char *key, double number);
void wt_put_bool(wt_writer *w, const char *key, bool value);
// Copies a value digit for digit. A missing one writes null.
void wt_put_json(wt_writer *w, const char *key, wt_json value);
// Copies all the members of an object into the open one.
void wt_put_members(wt_writer *w, wt_json object);
void wt_open_object(wt_writer *w, const char *key);
void wt_close_object(wt_writer *w);
void wt_open_array(wt_writer *w, const char *key);
void wt_close_array(wt_writer *w);
// What was written. Close everything first.
wt_json wt_written(const wt_writer *w);

// The tool

typedef struct {
  const char *name, *description;
  // JSON Schemas that the host checks, or NULL.
  const char *input_schema, *output_schema;
  // Declares that the operation changes nothing outside the call.
  bool read_only;
  // arguments is an object. output is an open object, which the SDK closes.
  wt_error (*handler)(wt_json arguments, wt_writer *output);
} wt_operation;

typedef struct {
  const char *name, *version, *description;
  // Optional. It runs once, before the snapshot, and can do no I/O.
  void (*set_up)(void);
  // The last one has no name.
  const wt_operation *operations;
} wt_tool;

extern const wt_tool wt_this_tool;

// Registers a function that runs once, after set_up and before the snapshot. Call
// it from set_up. What a library sets up on first use is otherwise set up in every
// call. The function runs as a handler does, so the pointers that the SDK gives it
// are valid only until it returns. Host functions answer it with "denied".
void wt_warm_up(void (*warm)(void));

// Logs, progress and content. None needs a grant.

typedef enum { WT_DEBUG, WT_INFO, WT_WARN, WT_ERROR } wt_level;

void wt_log(wt_level level, const char *format, ...) WT_PRINTF(2);
// A total of zero means unknown. The message may be NULL.
void wt_progress(double done, double total, const char *message);

// These add an MCP content block to the response. A resource's type may be NULL.
void wt_attach_text(const char *text);
void wt_attach_image(const char *mime_type, const void *data, size_t size);
void wt_attach_audio(const char *mime_type, const void *data, size_t size);
void wt_attach_text_resource(const char *uri, const char *mime_type, const char *text);
void wt_attach_blob_resource(const char *uri, const char *mime_type, const void *data, size_t size);
void wt_attach_resource_link(const char *uri, const char *mime_type, const char *name);

// Host functions. A module imports only those that its code calls.

// Filters combine with AND, and a zero one is off.
typedef struct {
  const char *query, *service, *verdict, *rule_name, *since, *order_by;
  int limit;
  const char *until, *first_seen_since, *tag;
  const char *cursor;  // the next_cursor of the page before, with the same filters and order
  bool hint;           // asks what to try instead, if nothing matches
} wt_catalog_query;

// *page is {total_matched, patterns}, with next_cursor while more follow, and perhaps hint.
wt_error wt_catalog_search(wt_catalog_query query, wt_json *page) WT_CHECKED;
// *patterns is an array of those whose templates the line fits, the best fit first.
// service may be NULL, and limit 0 for the default of 3.
wt_error wt_catalog_match(const char *line, const char *service, int limit, wt_json *patterns) WT_CHECKED;
// *page is {total_matched, services}, with next_cursor while more follow. query, a
// part of the name, and cursor may be NULL, and limit 0 for the default of 20.
wt_error wt_catalog_list_services(const char *query, int limit, const char *cursor, wt_json *page) WT_CHECKED;
// *pattern is missing if no pattern has that id.
wt_error wt_catalog_get(const char *id, wt_json *pattern) WT_CHECKED;
// *services is an array: of the service with that name, or of all for NULL.
wt_error wt_catalog_services(const char *name, wt_json *services) WT_CHECKED;

// A key must be UTF-8. *value is missing if the key is.
wt_error wt_kv_get(const char *key, wt_json *value) WT_CHECKED;
wt_error wt_kv_set(const char *key, wt_json value) WT_CHECKED;
wt_error wt_kv_delete(const char *key) WT_CHECKED;
// *page is {keys, more}. prefix and after may be NULL.
wt_error wt_kv_list(const char *prefix, const char *after, wt_json *page) WT_CHECKED;

// Runs another tool's operation, such as "tool.notes.get". with is an object, or missing.
wt_error wt_tools_call(const char *uses, wt_json with, wt_json *output) WT_CHECKED;

typedef struct {
  const char *uses;
  wt_json with;
  // wt_tools_call_many sets one of these.
  wt_json output;
  wt_error error;
} wt_tool_call;

// Runs calls side by side. One that fails does not stop the others.
wt_error wt_tools_call_many(wt_tool_call *calls, size_t count) WT_CHECKED;
// *operations is an array of {uses, tool, name, description, inputSchema, outputSchema, readOnly}.
wt_error wt_tools_list(wt_json *operations) WT_CHECKED;

typedef struct {
  const char *method; // GET if NULL
  const char *url;
  const char *const *headers; // name, value, name, value, ..., NULL
  const void *body;
  size_t body_size;
  bool no_redirects; // return a redirect as the response
} wt_http_request;

typedef struct {
  int status;
  wt_json headers;  // an object, with names in lower case
  const char *body; // any bytes, followed by a zero byte
  size_t body_size;
} wt_http_response;

// A status such as 404 is a response, not an error.
wt_error wt_http(wt_http_request request, wt_http_response *response) WT_CHECKED;
// Percent-encodes text for one path segment or query value of a URL.
const char *wt_url_escape(const char *text);

// Defines `static wt_error function(wt_json request, wt_json *reply)`, which
// calls the host function of that name, such as "host.lookup". The request is
// an object, and reply may be NULL.
#ifdef __wasm__
#define WT_HOST_FUNCTION(function, name)                                                   \
  __attribute__((import_module("wasmtool_v1"), import_name(name))) size_t                  \
      wt_import_##function(const char *request, size_t size);                              \
  __attribute__((unused)) WT_CHECKED static wt_error function(wt_json request,             \
                                                              wt_json *reply) {            \
    return wt_internal_receive(wt_import_##function(request.text, request.size), reply);   \
  }
wt_error wt_internal_receive(size_t size, wt_json *reply);
#else
#define WT_HOST_FUNCTION(function, name)                                                   \
  __attribute__((unused)) WT_CHECKED static wt_error function(wt_json request,             \
                                                              wt_json *reply) {            \
    return wt_internal_ask(name, request, reply);                                          \
  }
wt_error wt_internal_ask(const char *function, wt_json request, wt_json *reply);

// Testing, outside WebAssembly. No limits apply, no schemas are checked and no
// memory is reset.

// Runs an operation on JSON text. *output is valid until the next one runs.
wt_error wt_test_call(const char *operation, const char *arguments, wt_json *output) WT_CHECKED;
// The content blocks of the latest call, as an array.
wt_json wt_test_content(void);
// Answers for every host function, by setting *reply to JSON text or returning
// an error. While it is NULL, all but logs and progress are denied.
extern wt_error (*wt_test_host)(const char *function, wt_json request, const char **reply);
#endif

#endif
