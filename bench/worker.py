"""The PyOpenCL side of the benchmarks. See bench/peer.rb for the protocol."""
import sys
import time

import numpy as np
import pyopencl as cl

ITEMS = 1024
SOURCE = """kernel void saxpy(float a, global const float *x, global float *y) {
  y[get_global_id(0)] += a * x[get_global_id(0)]; }"""

device = cl.get_platforms()[int(sys.argv[1])].get_devices()[int(sys.argv[2])]
context = cl.Context([device])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
kernel = cl.Kernel(program, "saxpy")
kernel.set_scalar_arg_dtypes([np.float32, None, None])
# `program.saxpy` makes a kernel each time, so the quick way to call by name is a table.
kernels = {"saxpy": kernel}
host = np.zeros(ITEMS, np.float32)
x, y = (cl.Buffer(context, cl.mem_flags.READ_WRITE, host.nbytes) for _ in range(2))
cl.enqueue_copy(queue, x, host + 1)
one, size = np.float32(1), (ITEMS,)

# Each row is a statement, and whether it launches the kernel.
ROWS = {
    "set_arg": ("kernel.set_arg(1, x)", False),
    "query": ("device.get_info(units)", False),
    "create_buffer": ("cl.Buffer(context, flags, 4096).release()", False),
    "read_4k": ("cl.enqueue_copy(queue, host, y)", False),
    "launch": ("kernel(queue, size, None, 1.0, x, y)", True),
    "launch_wrapped": ("kernel(queue, size, None, one, x, y)", True),
    "launch_by_name": ("kernels['saxpy'](queue, size, None, 1.0, x, y)", True),
    "launch_finish": ("kernel(queue, size, None, 1.0, x, y); queue.finish()", True),
}
units, flags = cl.device_info.MAX_COMPUTE_UNITS, cl.mem_flags.READ_WRITE


def measure(row, count):
    statement, launches = ROWS[row]
    scope = {}
    exec(f"def loop(count):\n for _ in range(count): {statement}", globals(), scope)
    cl.enqueue_copy(queue, y, np.zeros_like(host))
    started = time.perf_counter()
    scope["loop"](count)
    queue.finish()
    seconds = time.perf_counter() - started
    cl.enqueue_copy(queue, host, y)
    return seconds if host[-1] == (count if launches else 0) else -1


for line in sys.stdin:
    name, repeats, _ = line.split()
    print(f"{measure(name, int(repeats)):.9f}", flush=True)
