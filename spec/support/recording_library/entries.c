// Defines each row of entries.h as an exported function.
#include "recording.h"
#include <stdio.h>

static word made(const void *object, word status) {
  if (status) *(int32_t *)status = SUCCESS;
  return (word)object;
}

static long events_asked;

EXPORT long recording_events_asked(void) { return events_asked; }

static word command(word queue, word event) {
  if (event) events_asked++;
  if (event) *(struct object **)event = make(EVENT, queue);
  return SUCCESS;
}

// The answer of a call that lists objects: always one. With no `existing` object, a new one.
static word list(word into, word count, struct object *existing, enum kind kind, word owner) {
  if (into) *(struct object **)into = existing ? existing : make(kind, owner);
  if (count) *(uint32_t *)count = 1;
  return SUCCESS;
}

static word put(word into, word value, size_t size) {
  if (into) memcpy((void *)into, &value, size);
  return SUCCESS;
}

static word property(word properties, word name) {
  for (const word *pair = (const word *)properties; pair && *pair; pair += 2)
    if (*pair == name) return pair[1];
  return 0;
}

// With RECORDING_SOURCES set to a folder, each source is kept there. The gem gives a source as one text.
static struct object *make_program(word context, word texts, word lengths) {
  static atomic_int count;
  const char *folder = getenv("RECORDING_SOURCES");
  char path[4096];
  FILE *file = folder && snprintf(path, sizeof path, "%s/%d.cl", folder, count++) > 0 ? fopen(path, "w") : NULL;
  if (file) fwrite(*(char **)texts, 1, *(size_t *)lengths, file), fclose(file);
  return make(PROGRAM, context);
}

static word address_of(word name);

#define LAST a[arity - 1]
#define MADE(object) made(object, LAST)
#define COMMAND command(a[0], LAST)
#define INFO info(a[0], a[arity - 4], a[arity - 3], a[arity - 2], LAST)
#define DEVICES list(a[arity - 2], LAST, &device, DEVICE, 0)
#define SHARED(type) MADE(make_mem(a[0], a[1], 64, type))
#define IMAGE(flags, description) MADE(make_mem(a[0], flags, 64, *(uint32_t *)description))

// What a failed call gives, by what the function returns.
#define FAILED_status(status) (word) status
#define FAILED_object(status) (put(LAST, status, 4), 0)
#define FAILED_address(status) 0

// Every function takes as many words as the longest does. Those past its own arity are never used.
#define ENTRY(name, since, returns, signature, action)                                                        \
  EXPORT word name(word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9,  \
                   word a10, word a11, word a12, word a13) {                                                  \
    enum { arity = sizeof signature - 1 };                                                                    \
    const word a[] = {a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13};                            \
    int32_t status = recording ? record(#name, since, signature, a) : SUCCESS;                                \
    return status ? FAILED_##returns(status) : (action);                                                      \
  }
#include "entries.h"
#undef ENTRY

static const struct row {
  const char *name, *signature;
  void *address;
} rows[] = {
#define ENTRY(name, since, returns, signature, action) {#name, signature, name},
#include "entries.h"
    {NULL},
};

static const struct row *find(const char *name) {
  const struct row *row = rows;
  while (row->name && strcmp(row->name, name)) row++;
  return row;
}

static word address_of(word name) { return (word)find((const char *)name)->address; }

EXPORT const char *recording_signature(const char *name) { return find(name)->signature; }
