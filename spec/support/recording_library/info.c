// Answers to clGet*Info. No two of those functions share a query's number, so one table serves them all.
#include "recording.h"

static struct answer {
  uint32_t query;
  size_t size;
  struct answer *next;
  char bytes[];
} *answers;

EXPORT void recording_answer(uint32_t query, const void *bytes, size_t size) {
  struct answer *answer = malloc(sizeof *answer + size);
  *answer = (struct answer){query, size, answers};
  memcpy(answer->bytes, bytes, size);
  answers = answer;
}

static word give(const void *bytes, size_t size, word room, word into, word length) {
  if (into && room < size) return INVALID_VALUE;
  if (into) memcpy((void *)into, bytes, size);
  if (length) *(size_t *)length = size;
  return SUCCESS;
}

#define LIST(type, ...) return give((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, into, length)
#define U32(...) LIST(uint32_t, __VA_ARGS__)
#define U64(...) LIST(uint64_t, __VA_ARGS__)
#define WORD(value) LIST(word, (word)(value))
#define TEXT(text) return give(text, strlen(text) + 1, room, into, length)

// The queries for binaries fill the caller's memory, through one pointer for each device.
static word binary(word room, word into, word length) {
  if (length) *(size_t *)length = sizeof(word);
  if (into && room != sizeof(word)) return INVALID_VALUE;
  if (into) memcpy(*(void **)into, "recorded binary", 15);
  return SUCCESS;
}

word info(word handle, uint32_t query, word room, word into, word length) {
  struct object *object = (struct object *)handle;
  for (struct answer *answer = answers; answer; answer = answer->next)
    if (answer->query == query) return give(answer->bytes, answer->size, room, into, length);

  switch (query) {
  case 0x11D3: U32(object->status);                                      // execution status
  case 0x11D0: WORD(ancestor(object, QUEUE));                            // event's queue
  case 0x11D1: U32(ancestor(object, QUEUE) ? 0x11FE : 0x1204);           // command type: marker or user
  case 0x1280 ... 0x1284: U64(1000 * (query - 0x127F));                  // profiling counters
  case 0x0900: case 0x102E: TEXT("FULL_PROFILE");
  case 0x0901: case 0x102F: TEXT("OpenCL 3.0 recording");
  case 0x0902: TEXT("Intel Recording");                                  // a platform whose commands need no events
  case 0x0903: case 0x102B ... 0x102D: TEXT("Recording");                // device, vendors, driver
  case 0x103D: TEXT("OpenCL C 1.2 recording");
  case 0x0904: case 0x1030: case 0x1182 ... 0x1183: case 0x1195: TEXT(""); // extensions, options, log, attributes
  case 0x1000: U64(2);                                                   // device type: CPU
  case 0x1002: case 0x1083: case 0x1162: U32(1);                         // compute units, device counts
  case 0x1016: case 0x1026 ... 0x1028: case 0x1035: case 0x103E: U32(1); // images, availability, unified memory
  case 0x1003: U32(3);                                                   // dimensions
  case 0x1004: case 0x11B0: WORD(256);                                   // work-group sizes
  case 0x1005: LIST(size_t, 256, 256, 256);                              // work-item sizes
  case 0x1010: case 0x101F: U64(1ull << 32);                             // allocation limit, global memory
  case 0x1019: U32(1024);                                                // base alignment
  case 0x1023: U64(1 << 16);                                             // local memory
  case 0x1029 ... 0x102A: case 0x1053: U64(3);                           // execution, queue and SVM capabilities
  case 0x1031: WORD(&platform);
  case 0x1042: WORD(object->owner);                                      // parent device
  case 0x1081: case 0x1091: case 0x1163: WORD(&device);
  case 0x1082: return give("", 0, room, into, length);                   // context properties
  case 0x1080: case 0x1092: case 0x1105: case 0x1150: case 0x1160: case 0x1192: case 0x11D2: case 0x1047:
  case 0x203A: case 0x4091: U32(object->references);
  case 0x1090: case 0x1106: case 0x1151: case 0x1161: case 0x1193: case 0x11D4: case 0x2039: case 0x4092:
    WORD(ancestor(object, CONTEXT));
  case 0x1093: case 0x1101: U64(object->flags);                          // queue properties, memory flags
  case 0x1100: U32(object->type);
  case 0x1102: WORD(object->size);
  case 0x1107: WORD(ancestor(object, MEM));
  case 0x1110: U32(0x10B5, 0x10DA);                                      // every image: RGBA, UNSIGNED_INT8,
  case 0x1111: case 0x1114 ... 0x1115: WORD(4);                          // 4 by 4 pixels of 4 bytes
  case 0x1112: WORD(16);
  case 0x1103: case 0x1108: case 0x1113: case 0x1116 ... 0x1118: WORD(0); // host pointer, offset, other axes
  case 0x1165: case 0x4101: case 0x4103: WORD(15);                       // binary sizes
  case 0x1166: case 0x4100: case 0x4102: return binary(room, into, length);
  case 0x1167: WORD(1);                                                  // kernel count
  case 0x1168: case 0x1190: TEXT("saxpy");
  case 0x1181: U32(0);                                                   // build status: success
  case 0x1184: U32(4);                                                   // binary type: executable
  case 0x1191: U32(3);                                                   // argument count
  case 0x1194: WORD(object->owner);                                      // kernel's program
  case 0x11B2: U64(0);                                                   // kernel's local memory
  default: return INVALID_VALUE;
  }
}

// saxpy(float a, global float *x, global float *y)
word argument_info(uint32_t index, uint32_t query, word room, word into, word length) {
  switch (query) {
  case 0x1196: U32(index ? 0x119B : 0x119E); // global or private
  case 0x1197: U32(0x11A3);                  // no access qualifier
  case 0x1198: TEXT(index ? "float*" : "float");
  case 0x1199: U64(0);                       // no type qualifier
  case 0x119A: TEXT(index == 0 ? "a" : index == 1 ? "x" : "y");
  default: return INVALID_VALUE;
  }
}
