"""PyOpenCL's side of the array benchmark: kernels built once, outputs reused, a memory pool for the rest."""
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl.algorithm import RadixSort
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.scan import InclusiveScanKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool

device = cl.get_platforms()[int(sys.argv[1])].get_devices()[int(sys.argv[2])]
context = cl.Context([device])
queue = cl.CommandQueue(context)
pool = MemoryPool(ImmediateAllocator(queue))
fused = ElementwiseKernel(context, "const float *x, const float *y, float *z", "z[i] = 2*x[i] + y[i]*y[i] - 1")
scan = InclusiveScanKernel(context, np.uint32, "a+b", neutral="0")
sorter = RadixSort(context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
inputs = {}


def rows(count):
    """Each row's work, and a check of its last result."""
    random = np.random.default_rng(1)
    a, b = random.random((2, count), np.float32)
    bits = random.integers(0, 2**32, count, np.uint32)
    x, y, keys, small = (arrays.to_device(queue, each, allocator=pool) for each in (a, b, bits, bits & 15))
    z, sums, total = arrays.empty_like(x), arrays.empty_like(small), (bits & 15).sum()
    return {
        "fused": (lambda: fused(x, y, z), lambda _: abs(z[-1].get() - (2 * a[-1] + b[-1] ** 2 - 1)) < 1e-5),
        "sum": (lambda: arrays.sum(x).get(), lambda result: abs(result / count - 0.5) < 0.01),
        "cumsum": (lambda: scan(small, sums, allocator=pool), lambda _: sums[-1].get() == total),
        "sort": (
            lambda: sorter(keys, key_bits=32, allocator=pool)[0][0],
            lambda result: not arrays.max(result[1:] < result[:-1]).get(),
        ),
    }


for line in sys.stdin:
    row, repeats, size = line.split()
    if size not in inputs:
        inputs[size] = rows(int(size) // 4)
    work, check = inputs[size][row]
    queue.finish()
    started = time.perf_counter()
    for _ in range(int(repeats)):
        last = work()
    queue.finish()
    seconds = time.perf_counter() - started
    print(f"{seconds if check(last) else -1:.9f}", flush=True)
