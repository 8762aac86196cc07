// The log of calls, the list of misuses, and injected errors.
#define _GNU_SOURCE
#include "recording.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

struct text {
  char *bytes;
  size_t size;
};

bool recording;
static int version;
static struct text calls, misuses;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  pthread_t thread;
  char only[64];
  int countdown, times, status;
  const char *first;
} failure;

static void append(struct text *text, const char *format, ...) {
  char piece[128];
  va_list values;
  va_start(values, format);
  int size = vsnprintf(piece, sizeof piece, format, values);
  va_end(values);
  text->bytes = realloc(text->bytes, text->size + size + 1);
  memcpy(text->bytes + text->size, piece, size + 1);
  text->size += size;
}

// A copy that other threads' calls cannot move.
static const char *snapshot(const struct text *text) {
  static char *copy;
  pthread_mutex_lock(&lock);
  free(copy);
  copy = strdup(text->size ? text->bytes : "");
  pthread_mutex_unlock(&lock);
  return copy;
}

EXPORT void recording_start(int posed_version) { recording = true, version = posed_version; }
EXPORT const char *recording_log(void) { return snapshot(&calls); }
EXPORT const char *recording_misuses(void) { return snapshot(&misuses); }
EXPORT const char *recording_failed(void) { return failure.first; }

EXPORT void recording_clear(void) {
  pthread_mutex_lock(&lock);
  calls.size = 0;
  pthread_mutex_unlock(&lock);
}

EXPORT void recording_fail(const char *only, int at, int times, int status) {
  snprintf(failure.only, sizeof failure.only, "%s", only ? only : "");
  failure.thread = pthread_self();
  failure.countdown = at, failure.times = times, failure.status = status, failure.first = NULL;
}

// The gem builds and relays launches on threads of its own, whose calls count as those of the thread that asked.
static int is_watched_thread(void) {
  char name[64] = "";
  pthread_getname_np(pthread_self(), name, sizeof name);
  return pthread_equal(failure.thread, pthread_self()) || !strcmp(name, "opencl-build") ||
         !strcmp(name, "opencl-launch");
}

static int32_t injected(const char *function) {
  if (!failure.times || !is_watched_thread()) return SUCCESS;
  if (strstr(function, "clRelease") || strstr(function, "Free")) return SUCCESS;
  if ((*failure.only && strcmp(failure.only, function)) || --failure.countdown > 0) return SUCCESS;
  if (!failure.first) failure.first = function;
  failure.times--;
  return failure.status;
}

static void log_words(const word *words, size_t count) {
  append(&calls, ",[");
  for (size_t i = 0; i < count; i++) append(&calls, i ? ",%ld" : "%ld", (long)words[i]);
  append(&calls, "]");
}

static void log_bytes(const unsigned char *bytes, size_t size, const char *format) {
  append(&calls, ",\"");
  for (size_t i = 0; i < size; i++) append(&calls, format, bytes[i]);
  append(&calls, "\"");
}

// Up to the 0 that stands where a name would.
static size_t property_count(const word *list) {
  size_t count = 0;
  while (list[count]) count += 2;
  return count + 1;
}

static void log_argument(char kind, const word *argument, const word *all) {
  const void *pointer = (const void *)*argument;
  if (strchr("3dnN0sb", kind) && !pointer) return append(&calls, ",null");
  switch (kind) {
  case 'o': return;
  case 'u': return append(&calls, ",%u", (uint32_t)*argument);
  case 'i': return append(&calls, ",%d", (int32_t)*argument);
  case '3': return log_words(pointer, 3);
  case 'd': return log_words(pointer, (uint32_t)all[2]);
  case 'n': return log_words(pointer, (uint32_t)argument[-1]);
  case 'N': return log_words(pointer, (uint32_t)all[1]);
  case '0': return log_words(pointer, property_count(pointer));
  case 's': return log_bytes(pointer, strlen(pointer), "\\u%04x");
  case 'b': return log_bytes(pointer, argument[-1], "%02x");
  default: return append(&calls, ",%lu", (unsigned long)*argument);
  }
}

// Logs a call, and gives the status that it must fail with, if any.
int32_t record(const char *function, int since, const char *signature, const word *arguments) {
  int32_t status = injected(function);
  pthread_mutex_lock(&lock);
  if (since > version) append(&misuses, "%s is newer than the platform\n", function);
  append(&calls, "[\"%s\"", function);
  for (int i = 0; signature[i]; i++) {
    log_argument(signature[i], &arguments[i], arguments);
    if (signature[i] == 'h' && !status && ((struct object *)arguments[i])->references <= 0)
      append(&misuses, "%s was given a released handle\n", function);
  }
  append(&calls, "]\n");
  pthread_mutex_unlock(&lock);
  return status;
}
