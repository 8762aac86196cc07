// What the files of the recording library share. It needs no OpenCL header: every parameter of every
// entry point is an integer or a pointer, and travels as one word.
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

typedef uintptr_t word;

enum { SUCCESS = 0, DEVICE_NOT_FOUND = -1, INVALID_VALUE = -30 };
enum kind { PLATFORM, DEVICE, CONTEXT, QUEUE, MEM, SAMPLER, PROGRAM, KERNEL, EVENT, EXTENSION };
enum { BUFFER = 0x10F0, IMAGE2D = 0x10F1, IMAGE3D = 0x10F2, PIPE = 0x10F7 };

struct object {
  enum kind kind;
  atomic_int references;
  struct object *owner; // Holds a reference to it.
  word size, flags;
  uint32_t type;
  int32_t status;
  void *storage;
  struct callback *callbacks;
};

// objects.c
extern struct object platform, device;
struct object *make(enum kind kind, word owner);
struct object *make_mem(word owner, word flags, word size, uint32_t type);
struct object *make_queue(word context, word flags);
struct object *make_context(word notify, word data);
struct object *make_user_event(word context);
struct object *ancestor(struct object *object, enum kind kind);
word retain(word object), release(word object), storage(word mem), allocate(word size), deallocate(word memory);
word on_end(word object, word function, word data), set_status(word event, int32_t status);

// info.c
word info(word object, uint32_t query, word room, word into, word length);
word argument_info(uint32_t index, uint32_t query, word room, word into, word length);

// journal.c
extern bool recording;
int32_t record(const char *function, int since, const char *signature, const word *arguments);
