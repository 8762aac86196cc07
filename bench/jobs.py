"""The side of CuPy, PyTorch or NumPy in the benchmark of whole jobs. Each row gives the work to time and a check."""
import os
from functools import lru_cache

import loops
from libraries import library
from serving import serve

xp = library(os.environ["BENCH_LIBRARY"])
normal, uniform = xp.normal, xp.uniform


def near(got, wanted):
    return float((abs(got - wanted) ** 2).sum()) <= 4e-6 * float((abs(got) ** 2).sum())


def same(got, wanted):
    return bool((got == wanted).all())


def of_cube(work, check):
    def row(scale):
        x = uniform(256 // scale, 512, 512)
        return lambda: work(x), lambda z: check(x, z)

    return row


def of_small(work, check):
    def row(_scale):
        x = uniform(1024)
        return lambda: work(x), lambda z: check(x.tolist(), z)

    return row


def searching(scale, queries):
    table = normal(1_000_000 // scale, 384)
    scores = table @ queries.reshape(-1, 384)[-1]
    work = (lambda: xp.top10(table @ queries)) if queries.ndim == 1 else (lambda: xp.top10(queries @ table.T))
    return work, lambda best: int((scores >= scores[(best if queries.ndim == 1 else best[-1])[-1]]).sum()) == 10


def layer_norm(scale):
    x, gain = normal(32_768 // scale, 1024), normal(1024)
    last = x[-1] - x[-1].mean()
    return lambda: xp.layer_norm(x, gain), lambda z: near(z[-1], last / (last * last).mean() ** 0.5 * gain)


def attention(scale):
    heads = normal(64 // scale, 12, 256, 32)
    shares = xp.exp(heads[-1, -1] @ heads[-1, -1, 0] * 0.177)
    wanted = shares @ heads[-1, -1] / shares.sum()
    return lambda: xp.softmax(heads @ heads.swapaxes(2, 3) * 0.177) @ heads, lambda z: near(z[-1, -1, 0], wanted)


def linear_gelu(scale):
    x, square, bias = normal(32_768 // scale, 1024), normal(1024, 1024), normal(1024)
    return lambda: xp.gelu(x @ square + bias), lambda z: near(z[-1], xp.gelu((x[-1, :, None] * square).sum(0) + bias))


def varying_lengths(scale):
    x = normal(32_768 // scale, 1024)
    return lambda: [(x[: n * 7] * 2).sum(axis=0) for n in range(1, 201)], lambda z: near(z[-1], 2 * x[:1400].sum(0))


def take_rows(scale):
    table, picks = normal(1_000_000 // scale, 384), xp.integers(1_000_000 // scale, 100_000)
    return lambda: table[picks], lambda z: same(z[-1], table[picks[-1]])


def covariance(scale):
    x = normal(1_000_000 // scale, 384)
    return lambda: x.T @ x, lambda z: near(z[0], (x * x[:, :1]).sum(0))


def grey(scale):
    pixels, weights = xp.as_bytes(xp.integers(256, 4096 // scale, 4096, 3)), [0.299, 0.587, 0.114]
    wanted = sum(value * weight for value, weight in zip(pixels[-1, -1].tolist(), weights))
    return lambda: xp.as_bytes((pixels * xp.floats(weights)).sum(axis=2)), lambda z: abs(int(z[-1, -1]) - wanted) <= 1


def inv_batch(scale):
    identity = xp.eye(4, dtype=xp.float32)
    systems = normal(100_000 // scale, 4, 4) + identity * 8
    return lambda: xp.linalg.inv(systems), lambda z: near(z @ systems, identity)


def solve(_scale):
    square, sides = normal(256, 256), normal(256)
    return lambda: xp.linalg.solve(square, sides), lambda z: near(square @ z, sides)


def embedding(batch, length):
    if not hasattr(xp, "bert"):
        return None
    embed, rows = xp.bert(), (xp.integers(29_000, batch, length) + 1000).tolist()
    return lambda: embed(rows), lambda z: near(z[-1], embed(rows[-1:])[0])


ROWS = {
    **{row.__name__: lambda _scale, row=row: row(xp) for row in loops.ROWS},
    **{row.__name__: row for row in [layer_norm, attention, linear_gelu, varying_lengths, take_rows, covariance]},
    **{row.__name__: row for row in [grey, inv_batch, solve]},
    "bert_1x16": lambda _scale: embedding(1, 16),
    "bert_32x64": lambda _scale: embedding(32, 64),
    "bert_256x128": lambda _scale: embedding(256, 128),
    "search": lambda scale: searching(scale, normal(384)),
    "search64": lambda scale: searching(scale, normal(64, 384)),
    "sum_middle": of_cube(lambda x: x.sum(axis=1), lambda x, z: near(z[-1], x[-1].sum(0))),
    "argmax_first": of_cube(lambda x: x.argmax(axis=0), lambda x, z: x[z[-1, -1], -1, -1] == x[:, -1, -1].max()),
    "cumsum_first": of_cube(lambda x: x.cumsum(axis=0), lambda x, z: near(z[-1], x.sum(0))),
    "sort_first": of_cube(lambda x: xp.sorted(x, 0), lambda x, z: z[:, -1, -1].tolist() == sorted(x[:, -1, -1].tolist())),
    "median_rows": of_cube(xp.row_medians, lambda x, z: int((x[-1, -1] <= z[-1, -1]).sum()) == 256),
    "permute": of_cube(xp.permuted, lambda x, z: same(z[-1], x[..., -1])),
    "concatenate": of_cube(lambda x: xp.concatenate([x, x], axis=2), lambda x, z: same(z[..., 512:], x)),
    "roll": of_cube(lambda x: xp.roll(x, 3, 2), lambda x, z: same(z[..., 3], x[..., 0])),
    "fft2": of_cube(lambda x: xp.fft.fft2(x), lambda x, z: near(z[:, 0, 0], x.sum((1, 2)))),
    "rfft": of_cube(lambda x: xp.fft.rfft(x), lambda x, z: near(z[..., 0], x.sum(2))),
    "small_add": of_small(lambda x: x + x, lambda x, z: z.tolist() == [2 * each for each in x]),
    "small_sum": of_small(lambda x: float(x.sum()), lambda x, z: abs(z - sum(x)) < 0.01),
    "small_sort": of_small(lambda x: xp.sorted(x, 0), lambda x, z: z.tolist() == sorted(x)),
    "small_upload": of_small(lambda x: xp.floats([1.0, 2.0, 3.0]), lambda x, z: z.tolist() == [1, 2, 3]),
    "small_index": of_small(lambda x: x[[1, 5, 9]], lambda x, z: z.tolist() == [x[1], x[5], x[9]]),
    "element": of_small(lambda x: float(x[7]), lambda x, z: z == x[7]),
}

serve(lru_cache(maxsize=1)(lambda row, scale: ROWS[row](scale)), xp.finish)
