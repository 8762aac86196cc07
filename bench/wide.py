"""The side of PyTorch, CuPy or NumPy in the benchmark of single operations. It makes the same inputs as wide.rb."""
import json
import math
import os
import sys
import time
from importlib import import_module

from serving import answer

LIBRARY = os.environ["BENCH_LIBRARY"]
TYPES = dict(d="float64", h="float16", i="int32", k="int32", l="int64", b="uint8", w="int32")
RANGES = dict(i=1000, l=1000, k=2**20, b=256, w=2**31)

# The names that the rows use: `xp` is the library, `sp` its SciPy, and `F` PyTorch's layers.
xp = import_module(LIBRARY.lower().removeprefix("py"))
if LIBRARY == "PyTorch":
    xp.set_default_device("cuda")
    xp.backends.cudnn.allow_tf32 = False
    F, finish = xp.nn.functional, xp.cuda.synchronize
else:
    sp = import_module("cupyx.scipy" if LIBRARY == "CuPy" else "scipy")
    for part in ("special", "ndimage", "sparse", "signal"):
        import_module(f"{sp.__name__}.{part}")
    finish = xp.cuda.Device().synchronize if LIBRARY == "CuPy" else lambda: None


def cast(array, name):
    return array.to(getattr(xp, name)) if LIBRARY == "PyTorch" else array.astype(name)


class Inputs:
    """Makes inputs from a hash of each element's index."""

    salt = 0

    def make(self, kind, shape, form, name):
        array = self.values(kind, math.prod(shape)).reshape(shape)
        array = cast(array, TYPES[kind]) if kind in TYPES else array
        return getattr(self, form)(array) if form else array

    def values(self, kind, count):
        if kind in RANGES:
            return self.bits(count) % RANGES[kind]
        if kind in "um":
            return self.uniform(count) if kind == "u" else self.uniform(count) > 0.5
        return self.bell(count) + self.bell(count) * 1j if kind == "c" else self.bell(count)

    def bits(self, count):
        self.salt += 1
        bits = xp.arange(count, dtype=xp.int64) + self.salt * 0x12345679
        for _ in range(3):
            bits ^= bits >> 15
            bits *= 0x2C1B3C6D
            bits &= 0xFFFFFFFF
        return bits ^ (bits >> 16)

    def uniform(self, count): return cast(self.bits(count) >> 10, "float32") / 2**22
    def bell(self, count): return 2 * (self.uniform(count) + self.uniform(count) + self.uniform(count) - 1.5)
    def sorted(self, array): return array[array.argsort()]
    def listed(self, array): return array.tolist()

    def definite(self, array):
        side = array.shape[-1]
        return array @ array.swapaxes(-1, -2) + xp.eye(side, dtype=array.dtype) * side

    def sparse(self, entries):
        side = len(entries) // 16
        places = [cast(self.bits(len(entries)) % side, "int32") for _ in range(2)]
        if LIBRARY == "PyTorch":
            return xp.sparse_coo_tensor(xp.stack(places), entries, (side, side)).to_sparse_csr()
        return sp.sparse.coo_matrix((entries, tuple(places)), shape=(side, side)).tocsr()


def sample(result):
    """About a thousand elements, evenly spaced."""
    flat = xp.asarray(result).reshape(-1)
    numbers = flat[:: (len(flat) // 1009) | 1].tolist()
    return [part for each in numbers for part in ((each.real, each.imag) if isinstance(each, complex) else (each + 0,))]


def timed(work, repeats):
    finish()
    started = time.perf_counter()
    for _ in range(repeats):
        result = work()
    finish()
    return result, time.perf_counter() - started


def job(inputs, code):
    maker = Inputs()
    return eval(f"lambda: {code}", {**globals(), **{each["name"]: maker.make(**each) for each in inputs}})


def first_call(work):
    """A row that writes in place gives nothing, and its result is its input `a`."""
    result, seconds = timed(work, 1)
    result = work.__globals__["a"] if result is None else result
    return {"seconds": seconds, "samples": [sample(each) for each in (result if isinstance(result, tuple) else [result])]}


for line in sys.stdin:
    if not line.startswith("{"):
        answer(timed(work, int(line.split()[1]))[1])
        continue
    work = None
    if LIBRARY == "CuPy":
        xp.get_default_memory_pool().free_all_blocks()
    elif LIBRARY == "PyTorch":
        xp.cuda.empty_cache()
    try:
        work = job(**json.loads(line))
        print(json.dumps(first_call(work)), flush=True)
    except Exception as error:
        print(f"{LIBRARY} is left out of the next row: {error!r:.100}", file=sys.stderr)
        print("null", flush=True)
