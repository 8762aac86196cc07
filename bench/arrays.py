"""The side of CuPy, PyOpenCL or NumPy in the array benchmark."""
import os
import sys
from functools import cache
from types import SimpleNamespace

import numpy as np

from serving import serve

LABELS = 1024


class Library:
    """NumPy, or CuPy, which has the same functions."""

    def __init__(self, module, finish, generator):
        self.module = module
        self.finish = finish
        self.generator = generator
        self.upload = module.asarray

    def rows(self, d):
        xp = self.module
        x, y, m = d.x, d.y, d.square
        listed = x[: x.size // 64]
        floats = listed.tolist()

        def softmax():
            powers = xp.exp(m - m.max(axis=1, keepdims=True))
            return powers / powers.sum(axis=1, keepdims=True)

        def scatter_add():
            sums = xp.zeros(LABELS, np.float32)
            xp.add.at(sums, d.labels, x)
            return sums

        return {
            **operators(d),
            "distance": lambda: float(((x - y) * (x - y)).sum()),
            "stencil": lambda: m[:-2, 1:-1] + m[2:, 1:-1] + m[1:-1, :-2] + m[1:-1, 2:] - 4 * m[1:-1, 1:-1],
            "softmax": softmax,
            "total": lambda: float(x.sum()),
            "long_rows": lambda: m.sum(axis=1),
            "short_rows": lambda: d.narrow.sum(axis=1),
            "columns": lambda: d.narrow.sum(axis=0),
            "transposed": lambda: m.T.copy(),
            "argmax": lambda: int(x.argmax()),
            "variance": lambda: float(x.var(ddof=1)),
            "median": lambda: float(xp.median(x)),
            "running_sums": lambda: d.digits.cumsum(dtype=np.uint32),
            "selected": lambda: x[x > 0.5],
            "taken": lambda: x.take(d.places),
            "normal": lambda: self.generator.standard_normal(x.size, dtype=np.float32),
            "bincount": lambda: xp.bincount(d.labels),
            "scatter_add": scatter_add,
            "uniq": lambda: xp.unique(d.places),
            "sorted": lambda: xp.sort(d.keys),
            "sort_index": lambda: xp.argsort(x, kind="stable"),
            "sorted_rows": lambda: xp.sort(m, axis=1),
            "top_ten": lambda: xp.sort(m, axis=1)[:, :-11:-1].copy(),
            "list_up": lambda: xp.array(floats, np.float32),
            "list_down": listed.tolist,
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

    def rows(self, d):
        from pyopencl import array as arrays
        from pyopencl.algorithm import RadixSort

        sorter = RadixSort(self.queue.context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
        return {
            **operators(d),
            "distance": lambda: arrays.sum((d.x - d.y) * (d.x - d.y)).get(),
            "total": lambda: arrays.sum(d.x).get(),
            "running_sums": lambda: arrays.cumsum(d.digits),
            "taken": lambda: arrays.take(d.x, d.places),
            "sorted": lambda: sorter(d.keys, key_bits=32, allocator=self.pool)[0][0],
        }


def operators(d):
    a, x, y = d.a, d.x, d.y
    return {"small": lambda: a + a, "add": lambda: x + y, "polynomial": lambda: 2 * x + y * y - 1}


def open_library(name):
    if name == "PyOpenCL":
        return PyOpenCL()
    if name == "NumPy":
        return Library(np, lambda: None, np.random.default_rng(1))
    import cupy

    return Library(cupy, cupy.cuda.Device().synchronize, cupy.random)


def inputs(count):
    random = np.random.default_rng(1)
    x, y, z = random.random((3, count), np.float32)
    keys = random.integers(0, 2**32, count, np.uint32)
    return {
        "a": x[:1024],
        "x": x,
        "y": y,
        "square": z.reshape(-1, 1 << (count.bit_length() // 2)),
        "narrow": z.reshape(-1, 16),
        "keys": keys,
        "digits": keys & 15,
        "labels": random.integers(0, LABELS, count, np.int32),
        "places": random.integers(0, count, count, np.int32),
    }


def last_values(d):
    """The last element of each row's result. A random one has none."""
    x, y, m = d.x, d.y, d.square
    return {
        "small": 2 * d.a[-1],
        "add": x[-1] + y[-1],
        "polynomial": 2 * x[-1] + y[-1] ** 2 - 1,
        "distance": ((x - y) ** 2).sum(),
        "stencil": m[-3, -2] + m[-1, -2] + m[-2, -3] + m[-2, -1] - 4 * m[-2, -2],
        "softmax": np.exp(m[-1, -1]) / np.exp(m[-1]).sum(),
        "total": x.sum(),
        "long_rows": m[-1].sum(),
        "short_rows": d.narrow[-1].sum(),
        "columns": d.narrow[:, -1].sum(),
        "transposed": m[-1, -1],
        "argmax": x.argmax(),
        "variance": 1 / 12,
        "median": 0.5,
        "running_sums": d.digits.sum(),
        "selected": x[-99:][x[-99:] > 0.5][-1],
        "taken": x[d.places[-1]],
        "bincount": (d.labels == LABELS - 1).sum(),
        "scatter_add": x[d.labels == LABELS - 1].sum(),
        "uniq": d.places.max(),
        "sorted": d.keys.max(),
        "sort_index": x.size - 1 - x[::-1].argmax(),
        "sorted_rows": m[-1].max(),
        "top_ten": np.sort(m[-1])[-10],
        "list_up": x[x.size // 64 - 1],
        "list_down": x[x.size // 64 - 1],
    }


def last_of(result):
    if isinstance(result, list):
        return result[-1]
    last = result if np.ndim(result) == 0 else result.ravel()[-1]
    return float(last.get() if hasattr(last, "get") else last)


def is_right(row, result, expected):
    if row == "normal":
        return abs(float(result.std()) - 1) < 1e-2
    return np.isclose(last_of(result), expected[row], rtol=1e-2, atol=1e-6)


@cache
def prepared(size):
    on_host = inputs(size // 4)
    uploaded = {name: library.upload(array) for name, array in on_host.items()}
    return library.rows(SimpleNamespace(**uploaded)), last_values(SimpleNamespace(**on_host))


def find(row, size):
    rows, expected = prepared(size)
    if row in rows:
        return rows[row], lambda result: is_right(row, result, expected)
    return None


library = open_library(os.environ["BENCH_LIBRARY"])
serve(find, library.finish)
