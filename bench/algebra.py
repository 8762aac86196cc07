"""The side of CuPy or NumPy in the algebra benchmark. Each row takes its size, and gives the work and a check."""
import os
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from serving import serve

ON_GPU = os.environ["BENCH_LIBRARY"] == "CuPy"
if ON_GPU:
    import cupy as xp
else:
    xp = np
random = xp.random.default_rng(1)


def uniform(*shape):
    return random.random(shape, dtype=np.float32)


def normal(*shape):
    return random.standard_normal(shape, dtype=np.float32)


def near(got, wanted):
    return xp.linalg.norm(xp.ravel(got - wanted)) <= 1e-3 * xp.linalg.norm(xp.ravel(wanted))


def multiplication(a, b):
    def column(array):
        return (array if b.ndim == 1 else array[..., -1]).astype(np.float32)

    return lambda: a @ b, lambda z: near(column(z), (a * column(b)[..., None, :]).sum(axis=-1))


def product(side, dtype=np.float32):
    return multiplication(uniform(side, side).astype(dtype), uniform(side, side).astype(dtype))


def solve(side):
    a, b = normal(side, side), normal(side)
    norm = xp.linalg.norm
    return lambda: xp.linalg.solve(a, b), lambda x: norm(a @ x - b) <= 1e-6 * norm(a) * norm(x)


def cholesky(side):
    root = normal(side, side)
    a = root @ root.T + side * xp.eye(side, dtype=np.float32)
    return lambda: xp.linalg.cholesky(a), lambda lower: near(lower @ lower[-1], a[-1])


def lstsq(rows):
    a, wanted = uniform(rows, 16), uniform(16)
    b = a @ wanted
    return lambda: xp.linalg.lstsq(a, b, rcond=1e-6)[0], lambda x: near(x, wanted)


def spectrum(count, length):
    x = normal(count // length, length) + 1j * normal(count // length, length)
    roots = xp.exp(xp.arange(length) * (-2j * np.pi / length))
    return lambda: xp.fft.fft(x), lambda z: near(z[:, 1], (x * roots).sum(axis=1))


def singular(a):
    return lambda: xp.linalg.svd(a, full_matrices=False), lambda z: near((z[0] * z[1]) @ z[2], a)


def eigen(root):
    a = root + root.swapaxes(-1, -2)
    return lambda: xp.linalg.eigh(a), lambda z: near(a @ z[1], z[1] * z[0][..., None, :])


def qr(side):
    a = normal(side, side)
    return lambda: xp.linalg.qr(a), lambda z: near(z[0] @ z[1], a)


def sparse_product(count, power):
    side = count // 16
    rows, columns = ((uniform(count) ** each * side).astype(np.int32) for each in (power, 1))
    values, x = uniform(count), uniform(side)
    matrix = sparse.coo_matrix((values, (rows, columns)), shape=(side, side)).tocsr()
    return lambda: matrix @ x, lambda z: near(z, xp.bincount(rows, values * x[columns], side))


def blur(side):
    from cupyx.scipy import ndimage

    image, weights = uniform(side, side), uniform(5, 5)
    wanted = (image[-5:, -5:] * weights[::-1, ::-1]).sum()
    return lambda: ndimage.convolve(image, weights, mode="constant"), lambda z: near(z[-3, -3], wanted)


def long_filter(count):
    signal, weights = uniform(count), uniform(4097)
    wanted = (signal[-4097:] * weights[::-1]).sum()
    return lambda: xp.convolve(signal, weights, mode="same"), lambda z: near(z[-2049], wanted)


ROWS = {
    "product": product,
    "transposed": lambda side: multiplication(uniform(side, side).T, uniform(side, side)),
    "batch": lambda count: multiplication(uniform(count, 64, 64), uniform(count, 64, 64)),
    "vector": lambda side: multiplication(uniform(side, side), uniform(side)),
    "double": lambda side: product(side, np.float64),
    "solve": solve,
    "cholesky": cholesky,
    "lstsq": lstsq,
    "fft": lambda length: spectrum(1 << 24, length),
    "small_fft": lambda length: spectrum(1 << 20, length),
    "filter": long_filter,
    "svd": lambda side: singular(normal(side, side)),
    "tall_svd": lambda rows: singular(normal(rows, 100)),
    "eigh": lambda side: eigen(normal(side, side)),
    "tiny_eigh": lambda count: eigen(normal(count, 3, 3)),
    "qr": qr,
}
# On the CPU these are SciPy's, where that is installed.
if ON_GPU or find_spec("scipy"):
    sparse = import_module("cupyx.scipy.sparse" if ON_GPU else "scipy.sparse")
    ROWS.update(sparse=lambda count: sparse_product(count, 1), skewed=lambda count: sparse_product(count, 8))
# NumPy multiplies halves one by one, and has no convolution of images.
if ON_GPU:
    ROWS.update(half=lambda side: product(side, np.float16), blur=blur)


@lru_cache(maxsize=1)
def find(row, size):
    return ROWS[row](size) if row in ROWS else None


serve(find, xp.cuda.Device().synchronize if ON_GPU else lambda: None)
