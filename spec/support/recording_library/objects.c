// Reference-counted objects. While recording, dead ones stay allocated so that their use can be reported.
#include "recording.h"

struct callback {
  word function, data;
  struct callback *next;
};

struct object platform = {PLATFORM, 1}, device = {DEVICE, 1};
static atomic_long live;
static struct callback context_notify;

EXPORT long recording_live(void) { return live; }

EXPORT void recording_notify(const char *message) {
  void (*notify)(const char *, const void *, size_t, word) = (void *)context_notify.function;
  if (notify) notify(message, "\1\2\3", 3, context_notify.data);
}

struct object *make(enum kind kind, word owner) {
  struct object *object = malloc(sizeof *object);
  *object = (struct object){kind, 1, (struct object *)owner};
  if (owner) retain(owner);
  if (recording) live++;
  return object;
}

struct object *make_mem(word owner, word flags, word size, uint32_t type) {
  struct object *mem = make(MEM, owner);
  mem->flags = flags, mem->size = size, mem->type = type;
  return mem;
}

struct object *make_queue(word context, word flags) {
  struct object *queue = make(QUEUE, context);
  queue->flags = flags;
  return queue;
}

struct object *make_context(word notify, word data) {
  context_notify = (struct callback){notify, data};
  return make(CONTEXT, 0);
}

struct object *make_user_event(word context) {
  struct object *event = make(EVENT, context);
  event->status = 2;
  return event;
}

struct object *ancestor(struct object *object, enum kind kind) {
  do object = object->owner;
  while (object && object->kind != kind);
  return object;
}

static void call_back(struct object *object) {
  for (struct callback *callback; (callback = object->callbacks); free(callback)) {
    object->callbacks = callback->next;
    if (object->kind == EVENT)
      ((void (*)(void *, int32_t, word))callback->function)(object, object->status, callback->data);
    else
      ((void (*)(void *, word))callback->function)(object, callback->data);
  }
}

// Calls `function` when an event ends, or when any other object dies.
word on_end(word handle, word function, word data) {
  struct object *object = (struct object *)handle;
  struct callback *callback = malloc(sizeof *callback);
  *callback = (struct callback){function, data, object->callbacks};
  object->callbacks = callback;
  if (object->kind == EVENT && object->status <= 0) call_back(object);
  return SUCCESS;
}

word set_status(word handle, int32_t status) {
  struct object *event = (struct object *)handle;
  event->status = status;
  call_back(event);
  return SUCCESS;
}

word retain(word handle) {
  ((struct object *)handle)->references++;
  return SUCCESS;
}

word release(word handle) {
  struct object *object = (struct object *)handle;
  if (object == &device || --object->references) return SUCCESS;
  if (object->kind != EVENT) call_back(object);
  if (object->owner) release((word)object->owner);
  free(object->storage);
  if (recording) live--;
  else free(object);
  return SUCCESS;
}

word storage(word handle) {
  struct object *mem = (struct object *)handle;
  if (!mem->storage) mem->storage = calloc(1, mem->size);
  return (word)mem->storage;
}

word allocate(word size) {
  live++;
  return (word)calloc(1, size);
}

word deallocate(word memory) {
  live--;
  free((void *)memory);
  return SUCCESS;
}
