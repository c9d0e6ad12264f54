// A tool that uses granted files through the C library. It answers with the
// first line whose check failed, or 0.
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

__attribute__((import_module("wasmtool_v1"), import_name("respond"))) void respond(const char *, int);

#define CHECK(condition) \
  if (!(condition)) return __LINE__

static int count_files(DIR *folder) {
  int count = 0;
  for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_type == DT_REG;
  return count;
}

static int check(void) {
  char line[32];
  struct stat info;
  CHECK(getenv("UNITS") && !strcmp(getenv("UNITS"), "metric"));
  CHECK(time(NULL) > 1000000000 && !usleep(100) && !isatty(1));

  FILE *file = fopen("/data/link", "r");
  CHECK(file && fgets(line, sizeof line, file) && !strcmp(line, "beta") && feof(file));
  CHECK(!fseek(file, -2, SEEK_END) && ftell(file) == 2 && fgetc(file) == 't' && !fclose(file));
  CHECK(!stat("/data.json", &info) && S_ISREG(info.st_mode) && info.st_size == 2);
  CHECK(!access("/etc/one.conf", R_OK));

  DIR *folder = opendir("/many");
  CHECK(folder && count_files(folder) == 300);
  rewinddir(folder);
  CHECK(count_files(folder) == 300 && !closedir(folder));

  CHECK(!mkdir("/out/x", 0755) && (file = fopen("/out/x/draft", "w+")));
  CHECK(fprintf(file, "%s", "hello") == 5 && !fseek(file, 0, SEEK_SET) && fputc('J', file) == 'J' && !fclose(file));
  CHECK((file = fopen("/out/x/draft", "a")) && fputs("!", file) >= 0 && !fclose(file));
  CHECK(!rename("/out/x/draft", "/out/kept.txt") && !remove("/out/x"));

  CHECK(!fopen("/data/a.txt", "w") && errno == EROFS);
  CHECK(!fopen("/data/a.txt", "r+") && errno == EROFS);
  CHECK(!fopen("/data/../secret", "r") && errno == EPERM);
  CHECK(!fopen("/out/escape", "r") && errno == EPERM);
  CHECK(!fopen("/etc/sibling", "r") && errno == ENOENT);
  return 0;
}

__attribute__((export_name("wasmtool_describe"))) void describe(void) {
  const char *manifest = "{\"name\":\"stdio\",\"operations\":[{\"name\":\"check\"}]}";
  respond(manifest, strlen(manifest));
}

__attribute__((export_name("wasmtool_call"))) void call(int length) {
  char response[64];
  respond(response, snprintf(response, sizeof response, "{\"output\":{\"failedLine\":%d}}", check()));
}
