/* A driver with one platform and no device. With -DCRASH or -DHANG, it does that when the loader starts it. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { DEVICE_NOT_FOUND = -1, PLATFORM_VERSION = 0x901, PLATFORM_NAME = 0x902, PLATFORM_EXTENSIONS = 0x904 };

int clGetPlatformInfo(void *platform, unsigned query, size_t room, void *into, size_t *size) {
  const char *text = query == PLATFORM_VERSION      ? "OpenCL 1.2 faulty"
                     : query == PLATFORM_NAME       ? "Empty Platform"
                     : query == PLATFORM_EXTENSIONS ? "cl_khr_icd"
                                                    : "faulty";
  if (size) *size = strlen(text) + 1;
  if (into) strncpy(into, text, room);
  return 0;
}

static int get_devices(void *platform, unsigned long type, unsigned room, void **into, unsigned *count) {
  if (count) *count = 0;
  return DEVICE_NOT_FOUND;
}

static void *dispatch[256] = {NULL, clGetPlatformInfo, get_devices};
static void *only_platform = dispatch;

int clIcdGetPlatformIDsKHR(unsigned room, void **into, unsigned *count) {
#if defined CRASH
  raise(SIGSEGV);
#elif defined HANG
  for (;;) pause();
#endif
  if (count) *count = 1;
  if (into) *into = &only_platform;
  return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
  if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return clIcdGetPlatformIDsKHR;
  return strcmp(name, "clGetPlatformInfo") ? NULL : clGetPlatformInfo;
}
