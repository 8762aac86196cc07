"""The side of CuPy, PyOpenCL or NumPy in the array benchmark. See peer.rb for the protocol."""
import os
import sys
import time

import numpy as np


class Library:
    """NumPy, or CuPy, which has the same functions."""

    def __init__(self, module, finish):
        self.module = module
        self.finish = finish
        self.upload = module.asarray

    def rows(self, a, x, y, m, narrow, keys, digits):
        def softmax():
            powers = self.module.exp(m - m.max(axis=1, keepdims=True))
            return powers / powers.sum(axis=1, keepdims=True)

        return {
            **operators(a, x, y),
            "distance": lambda: float(((x - y) * (x - y)).sum()),
            "stencil": lambda: m[:-2, 1:-1] + m[2:, 1:-1] + m[1:-1, :-2] + m[1:-1, 2:] - 4 * m[1:-1, 1:-1],
            "softmax": softmax,
            "total": lambda: float(x.sum()),
            "long_rows": lambda: m.sum(axis=1),
            "short_rows": lambda: narrow.sum(axis=1),
            "columns": lambda: narrow.sum(axis=0),
            "transposed": lambda: m.T.copy(),
            "running_sums": lambda: digits.cumsum(dtype=np.uint32),
            "sorted": lambda: self.module.sort(keys),
        }


class PyOpenCL:
    """Its arrays take no strided operands and have no axes in reductions. Results come from a memory pool."""

    def __init__(self):
        import pyopencl as cl
        from pyopencl.tools import ImmediateAllocator, MemoryPool

        device = cl.get_platforms()[int(sys.argv[1])].get_devices()[int(sys.argv[2])]
        self.queue = cl.CommandQueue(cl.Context([device]))
        self.pool = MemoryPool(ImmediateAllocator(self.queue))
        self.finish = self.queue.finish

    def upload(self, array):
        from pyopencl.array import to_device

        return to_device(self.queue, array, allocator=self.pool)

    def rows(self, a, x, y, m, narrow, keys, digits):
        from pyopencl import array as arrays
        from pyopencl.algorithm import RadixSort

        sorter = RadixSort(self.queue.context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
        return {
            **operators(a, x, y),
            "distance": lambda: arrays.sum((x - y) * (x - y)).get(),
            "total": lambda: arrays.sum(x).get(),
            "running_sums": lambda: arrays.cumsum(digits),
            "sorted": lambda: sorter(keys, key_bits=32, allocator=self.pool)[0][0],
        }


def operators(a, x, y):
    return {"small": lambda: a + a, "add": lambda: x + y, "polynomial": lambda: 2 * x + y * y - 1}


def open_library(name):
    if name == "PyOpenCL":
        return PyOpenCL()
    if name == "NumPy":
        return Library(np, lambda: None)
    import cupy

    return Library(cupy, cupy.cuda.Device().synchronize)


def inputs(count):
    random = np.random.default_rng(1)
    x, y, z = random.random((3, count), np.float32)
    keys = random.integers(0, 2**32, count, np.uint32)
    side = 1 << (count.bit_length() // 2)
    return x[:1024], x, y, z.reshape(-1, side), z.reshape(-1, 16), keys, keys & 15


def last_values(a, x, y, m, narrow, keys, digits):
    """The last element of each row's result."""
    return {
        "small": 2 * a[-1],
        "add": x[-1] + y[-1],
        "polynomial": 2 * x[-1] + y[-1] ** 2 - 1,
        "distance": ((x - y) ** 2).sum(),
        "stencil": m[-3, -2] + m[-1, -2] + m[-2, -3] + m[-2, -1] - 4 * m[-2, -2],
        "softmax": np.exp(m[-1, -1]) / np.exp(m[-1]).sum(),
        "total": x.sum(),
        "long_rows": m[-1].sum(),
        "short_rows": narrow[-1].sum(),
        "columns": narrow[:, -1].sum(),
        "transposed": m[-1, -1],
        "running_sums": digits.sum(),
        "sorted": keys.max(),
    }


def last_of(result):
    last = result if np.ndim(result) == 0 else result.ravel()[-1]
    return float(last.get() if hasattr(last, "get") else last)


library = open_library(os.environ["BENCH_LIBRARY"])
prepared = {}
for line in sys.stdin:
    row, repeats, size = line.split()
    if size not in prepared:
        on_host = inputs(int(size) // 4)
        prepared[size] = library.rows(*map(library.upload, on_host)), last_values(*on_host)
    rows, expected = prepared[size]
    if row not in rows:
        print("none", flush=True)
        continue
    work = rows[row]
    library.finish()
    started = time.perf_counter()
    for _ in range(int(repeats)):
        result = work()
    library.finish()
    seconds = time.perf_counter() - started
    is_right = np.isclose(last_of(result), expected[row], rtol=1e-2, atol=1e-6)
    print(f"{seconds if is_right else -1:.9f}", flush=True)
