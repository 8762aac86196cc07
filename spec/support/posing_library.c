// An OpenCL library for `LIBOPENCL_SO` that passes every call on to the loader, and makes a CPU driver pose as the least
// GPU that users own: no doubles, 256 work-items, 32 KiB of local memory, flushed denormals, 1,024 bytes of arguments.
// The platform keeps its name, so the gem still works around that driver's own faults.
//
// Variables of the environment, which are read at each call, change the pose:
//   POSE_DOUBLES        keeps doubles, as a Radeon has them
//   POSE_UNITS=n        the count of compute units
//   POSE_FAILING=text   launches of kernels with this in their name are accepted, and then fail
//   POSE_RESETTING=text a launch of a kernel with this in its name resets the GPU, which goes unnoticed as on Intel's
//   POSE_REFUSING=n     launches of larger work-groups than this are refused
//   POSE_OLD, POSE_NEW  the first text is replaced by the second in each source
//   POSE_SOURCES=folder keeps each source that builds, with its options in the first line
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every parameter of every entry point is an integer or a pointer, and travels as one word.
typedef uintptr_t word;
#define DRIVER(function, ...) ((word(*)())dlsym(RTLD_NEXT, #function))(__VA_ARGS__)
#define STATUS(function, ...) ((int32_t(*)())dlsym(RTLD_NEXT, #function))(__VA_ARGS__)

enum { MOST_ITEMS = 256, MOST_LOCAL_BYTES = 32 << 10, MOST_ARGUMENT_BYTES = 1024 };
enum { SUBMITTED = 2, OUT_OF_RESOURCES = -5, INVALID_WORK_GROUP_SIZE = -54 };

// Apple's header declares the names that the standard reserves.
static const char RESERVED[] = "typedef struct reserved quad, quad2, quad3, quad4, quad8, quad16, complex, imaginary;\n";
static const char NO_DOUBLES[] = "#undef cl_khr_fp64\n#undef __opencl_c_fp64\n#undef cl_khr_int64_base_atomics\n"
                                 "#define double no_doubles\n#define double2 no_doubles\n#define double4 no_doubles\n";

static int has_doubles(void) { return getenv("POSE_DOUBLES") != NULL; }

static size_t setting(const char *name, size_t usual) {
  const char *text = getenv(name);
  return text ? strtoul(text, NULL, 10) : usual;
}

static void blank(char *text, const char *name) {
  for (char *found; (found = strstr(text, name));) memset(found, ' ', strlen(name));
}

static void hide_doubles(char *extensions) {
  if (!has_doubles()) blank(extensions, "cl_khr_fp64"), blank(extensions, "cl_khr_int64_base_atomics");
}

static void cap(size_t *size) {
  if (*size > MOST_ITEMS) *size = MOST_ITEMS;
}

int32_t clGetPlatformInfo(word platform, uint32_t query, size_t room, char *into, size_t *length) {
  int32_t status = STATUS(clGetPlatformInfo, platform, query, room, into, length);
  if (!status && into && query == 0x0904) hide_doubles(into); // extensions
  return status;
}

int32_t clGetDeviceInfo(word device, uint32_t query, size_t room, void *into, size_t *length) {
  int32_t status = STATUS(clGetDeviceInfo, device, query, room, into, length);
  if (status || !into) return status;
  uint64_t *wide = into;
  switch (query) {
  case 0x1000: *wide = 4; break;                                                    // type: GPU
  case 0x1002: *(uint32_t *)into = setting("POSE_UNITS", *(uint32_t *)into); break; // compute units
  case 0x1004: cap(into); break;                                                    // work-group size
  case 0x1005: for (int axis = 0; axis < 3; axis++) cap((size_t *)into + axis); break;
  case 0x1017: *(size_t *)into = MOST_ARGUMENT_BYTES; break;
  case 0x101B: *wide &= ~0x81; break; // floats: no denormals, no correctly rounded division
  case 0x1023: *wide = MOST_LOCAL_BYTES; break;
  case 0x1030: hide_doubles(into); break;
  case 0x1032: if (!has_doubles()) *wide = 0; break;
  }
  return 0;
}

int32_t clGetKernelWorkGroupInfo(word kernel, word device, uint32_t query, size_t room, void *into, size_t *length) {
  int32_t status = STATUS(clGetKernelWorkGroupInfo, kernel, device, query, room, into, length);
  if (!status && into && query == 0x11B0) cap(into); // work-group size
  return status;
}

word clCreateProgramWithSource(word context, uint32_t count, const char **texts, const size_t *lengths, word status) {
  const char *old = getenv("POSE_OLD"), *new = getenv("POSE_NEW");
  char *source;
  size_t size;
  FILE *out = open_memstream(&source, &size);
  fprintf(out, "%s%s#line 1\n", RESERVED, has_doubles() ? "" : NO_DOUBLES);
  for (uint32_t i = 0; i < count; i++) {
    const char *at = texts[i], *end = at + (lengths && lengths[i] ? lengths[i] : strlen(at));
    for (const char *found; old && new && (found = memmem(at, end - at, old, strlen(old))); at = found + strlen(old))
      fprintf(out, "%.*s%s", (int)(found - at), at, new);
    fwrite(at, 1, end - at, out);
  }
  fclose(out);
  word program = DRIVER(clCreateProgramWithSource, context, 1, &source, &size, status);
  free(source);
  return program;
}

// The file is named after its text, so a source that is built twice is kept once.
static void keep(const char *folder, word program, const char *options) {
  size_t size = 0;
  if (STATUS(clGetProgramInfo, program, 0x1164, (size_t)0, NULL, &size) || size < 2) return;
  char *source = malloc(size), *path;
  STATUS(clGetProgramInfo, program, 0x1164, size, source, NULL);
  uint64_t hash = 0;
  for (const char *at = source; *at; at++) hash = hash * 1000003 + *at;
  FILE *file = asprintf(&path, "%s/%016llx.cl", folder, (unsigned long long)hash) > 0 ? fopen(path, "w") : NULL;
  if (file) {
    fprintf(file, "// %s\n%s", options, strstr(source, "#line 1\n") + strlen("#line 1\n"));
    fclose(file);
    free(path);
  }
  free(source);
}

int32_t clBuildProgram(word program, uint32_t count, word devices, const char *options, word notify, word data) {
  char *all;
  if (!options) options = "";
  if (asprintf(&all, "%s -cl-denorms-are-zero%s", options, has_doubles() ? "" : " -cl-single-precision-constant") < 0)
    return OUT_OF_RESOURCES;
  int32_t status = STATUS(clBuildProgram, program, count, devices, all, notify, data);
  free(all);
  if (!status && getenv("POSE_SOURCES")) keep(getenv("POSE_SOURCES"), program, options);
  return status;
}

// Those that this thread has set since its last launch.
static _Thread_local size_t argument_bytes[256];

int32_t clSetKernelArg(word kernel, uint32_t index, size_t size, const void *value) {
  if (index < 256) argument_bytes[index] = value ? size : sizeof(word);
  return STATUS(clSetKernelArg, kernel, index, size, value);
}

static int32_t refusal(word kernel, uint32_t axes, const size_t *local) {
  size_t items = 1, bytes = 0;
  uint64_t local_bytes = 0;
  for (uint32_t axis = 0; local && axis < axes; axis++) items *= local[axis];
  for (int index = 0; index < 256; index++) bytes += argument_bytes[index], argument_bytes[index] = 0;
  STATUS(clGetKernelWorkGroupInfo, kernel, NULL, 0x11B2, sizeof local_bytes, &local_bytes, NULL);
  if (items > MOST_ITEMS) return INVALID_WORK_GROUP_SIZE;
  if (items > setting("POSE_REFUSING", MOST_ITEMS)) return OUT_OF_RESOURCES;
  return bytes > MOST_ARGUMENT_BYTES || local_bytes > MOST_LOCAL_BYTES ? OUT_OF_RESOURCES : 0;
}

static int is_named_by(const char *variable, word kernel) {
  char name[256] = "";
  if (!getenv(variable)) return 0;
  STATUS(clGetKernelInfo, kernel, 0x1190, sizeof name, name, NULL);
  return strstr(name, getenv(variable)) != NULL;
}

// After a reset every event stays submitted, until someone asks for a callback.
static atomic_int is_reset, is_reset_noticed;

int32_t clGetEventInfo(word event, uint32_t query, size_t room, void *into, size_t *length) {
  int32_t status = STATUS(clGetEventInfo, event, query, room, into, length);
  if (!status && into && query == 0x11D3 && is_reset) *(int32_t *)into = is_reset_noticed ? OUT_OF_RESOURCES : SUBMITTED;
  return status;
}

int32_t clSetEventCallback(word event, int32_t moment, word callback, word data) {
  is_reset_noticed = is_reset;
  return STATUS(clSetEventCallback, event, moment, callback, data);
}

int32_t clEnqueueNDRangeKernel(word queue, word kernel, uint32_t axes, word offset, word global, const size_t *local,
                               uint32_t count, word waits, word *event) {
  int32_t status = refusal(kernel, axes, local);
  if (status) return status;
  if (is_named_by("POSE_RESETTING", kernel)) is_reset = 1;
  if (!is_named_by("POSE_FAILING", kernel))
    return STATUS(clEnqueueNDRangeKernel, queue, kernel, axes, offset, global, local, count, waits, event);
  if (!event) return 0;
  // Nothing runs, and only the command's own event tells.
  word context;
  STATUS(clGetCommandQueueInfo, queue, 0x1090, sizeof context, &context, NULL);
  *event = DRIVER(clCreateUserEvent, context, NULL);
  return STATUS(clSetUserEventStatus, *event, OUT_OF_RESOURCES);
}

static atomic_long flushes;

long posing_flushes(void) { return flushes; }

int32_t clFlush(word queue) {
  flushes++;
  return STATUS(clFlush, queue);
}
