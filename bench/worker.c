/* The plain C side of the benchmarks. See bench/peer.rb for the protocol. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ITEMS 1024
#define BATCH 100
#define OK(call) check((call), #call)
#define ROW(name) if (!strcmp(row, name))
#define TIMED(body) \
    do { \
        double started = now(); \
        for (long i = 0; i < count; i++) { body; } \
        OK(clFinish(queue)); \
        seconds = now() - started; \
    } while (0)

static const char *SOURCE = "kernel void saxpy(float a, global const float *x, global float *y) {"
                            "  y[get_global_id(0)] += a * x[get_global_id(0)]; }";
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem x, y;
static float host[ITEMS];
/* Where a launch or a small read puts its event. With BENCH_NO_EVENTS it is NULL. */
static cl_event event, *event_place;

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s: %d\n", what, status);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static cl_mem buffer(size_t size) {
    cl_int status;
    cl_mem made = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    OK(status);
    return made;
}

static void release_event(void) {
    if (event_place) OK(clReleaseEvent(event));
}
static void launch(void) {
    float a = 1;
    size_t global = ITEMS;
    OK(clSetKernelArg(kernel, 0, sizeof a, &a));
    OK(clSetKernelArg(kernel, 1, sizeof x, &x));
    OK(clSetKernelArg(kernel, 2, sizeof y, &y));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, event_place));
    release_event();
}

static void fill(cl_mem target, float value) {
    OK(clEnqueueFillBuffer(queue, target, &value, sizeof value, 0, sizeof host, 0, NULL, NULL));
    OK(clFinish(queue));
}

static void read_y(void) {
    OK(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof host, host, 0, NULL, event_place));
    release_event();
}

static double transfer(const char *row, long count, size_t size) {
    static char *memory;
    static cl_mem large;
    static size_t held;
    double seconds;
    if (held != size) {
        if (large) OK(clReleaseMemObject(large));
        free(memory);
        memory = memset(malloc(size), 7, held = size);
        large = buffer(size);
        OK(clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, size, memory, 0, NULL, NULL));
    }
    ROW("write") TIMED(OK(clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, size, memory, 0, NULL, NULL)));
    else TIMED(OK(clEnqueueReadBuffer(queue, large, CL_TRUE, 0, size, memory, 0, NULL, NULL)));
    return memory[size - 1] == 7 ? seconds : -1;
}

static double measure(const char *row, long count, size_t size) {
    double seconds = -1;
    long launches = 0;
    cl_uint units;
    if (size) return transfer(row, count, size);
    fill(y, 0);
    ROW("set_arg") TIMED(OK(clSetKernelArg(kernel, 1, sizeof x, &x)));
    ROW("query") TIMED(OK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL)));
    ROW("create_buffer") TIMED(OK(clReleaseMemObject(buffer(sizeof host))));
    ROW("read_4k") TIMED(read_y());
    ROW("launch") TIMED(launch(); launches++);
    ROW("launch_wrapped") TIMED(launch(); launches++);
    ROW("launch_by_name") TIMED(launch(); launches++);
    ROW("launch_finish") TIMED(launch(); launches++; OK(clFinish(queue)));
    ROW("replay") TIMED(for (int j = 0; j < BATCH; j++) { launch(); launches++; } OK(clFinish(queue)));
    read_y();
    return getenv("BENCH_NO_DEVICE") || host[ITEMS - 1] == launches ? seconds : -1;
}

int main(int argc, char **argv) {
    cl_platform_id platforms[16];
    cl_device_id devices[64];
    cl_int status;
    char row[64];
    long count;
    size_t size;
    if (argc != 3) return 2;
    event_place = getenv("BENCH_NO_EVENTS") ? NULL : &event;
    OK(clGetPlatformIDs(16, platforms, NULL));
    OK(clGetDeviceIDs(platforms[atoi(argv[1])], CL_DEVICE_TYPE_ALL, 64, devices, NULL));
    device = devices[atoi(argv[2])];
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "saxpy", &status);
    OK(status);
    x = buffer(sizeof host);
    y = buffer(sizeof host);
    fill(x, 1);
    while (scanf("%63s %ld %zu", row, &count, &size) == 3) {
        printf("%.9f\n", measure(row, count, size));
        fflush(stdout);
    }
    return 0;
}
