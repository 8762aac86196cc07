"""The peers of learning.rb: PyTorch for what learns, in true floats, and CuPy and PyOpenCL for a user's own C."""
import os
import sys
from functools import lru_cache

import numpy as np

from libraries import use_best_device
from serving import serve

ESCAPES = """float x = 0, y = 0; int n = 0;
for (; n < 200 && x * x + y * y < 4; n++) { float next = x * x - y * y + %s; y = 2 * x * y + %s; x = next; } %s = n;"""


class PyTorch:
    def __init__(self):
        global torch, F
        import torch
        import torch.nn.functional as F

        self.finish = use_best_device(torch)
        torch.backends.cudnn.allow_tf32 = False

    def adam_tracked(self, _scale):
        inputs, labels = torch.randn(256, 784), torch.randint(10, (256,))
        start = [torch.randn(shape) * 0.05 for shape in [(784, 256), (256,), (256, 10), (10,)]]

        def scores(weights):
            return (inputs @ weights[0] + weights[1]).relu() @ weights[2] + weights[3]

        def train():
            weights = [each.clone().requires_grad_() for each in start]
            adam = torch.optim.Adam(weights)
            for _ in range(100):
                adam.zero_grad()
                F.cross_entropy(scores(weights), labels).backward()
                adam.step()
            return weights

        return train, lambda weights: bool((scores(weights).argmax(1) == labels).all())

    def resnet1(self, _scale): return self.classifying(1)
    def resnet32(self, scale): return self.classifying(max(32 // scale, 2))

    def classifying(self, batch):
        def layer(inputs, outputs, side, stride):
            convolution = torch.nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
            return torch.nn.Sequential(convolution, torch.nn.BatchNorm2d(outputs)).eval()

        first, last, blocks = layer(3, 64, 7, 2), torch.nn.Linear(512, 1000), []
        for width, stride in [(64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)]:
            shortcut = layer(width // 2, width, 1, 2) if stride == 2 else lambda x: x
            blocks.append((layer(width // stride, width, 3, stride), layer(width, width, 3, 1), shortcut))

        @torch.inference_mode()
        def scores(x):
            x = F.max_pool2d(first(x).relu(), 3, 2, 1)
            for one, other, shortcut in blocks:
                x = (other(one(x).relu()) + shortcut(x)).relu()
            return last(x.mean((2, 3)))

        pictures = torch.randn(batch, 3, 224, 224)
        return lambda: scores(pictures), lambda z: torch.allclose(z[-1], scores(pictures[-1:])[0], atol=1e-3)

    def descending(self, shapes, loss):
        start = [(torch.randn(shape) * 0.03).requires_grad_() for shape in shapes]

        def step():
            slopes = torch.autograd.grad(loss(*start), start)
            with torch.no_grad():
                return [weights - 0.01 * slope for weights, slope in zip(start, slopes)]

        return step, lambda weights: bool(loss(*weights) < loss(*start))

    def convnet(self, scale):
        pictures, labels = torch.randn(128 // scale, 3, 32, 32), torch.randint(10, (128 // scale,))

        def loss(first, second, last):
            x = pictures
            for weights in (first, second):
                x = F.max_pool2d(F.conv2d(x, weights, padding=1).relu(), 2)
            return F.cross_entropy(x.reshape(-1, 4096) @ last, labels)

        return self.descending([(32, 3, 3, 3), (64, 32, 3, 3), (4096, 10)], loss)

    def transformer(self, scale):
        x = torch.randn(16 // scale, 128, 256)

        def loss(into_heads, from_heads, up, down):
            heads = [each.reshape(-1, 128, 4, 64).swapaxes(1, 2) for each in (F.layer_norm(x, (256,)) @ into_heads).chunk(3, -1)]
            y = x + F.scaled_dot_product_attention(*heads).swapaxes(1, 2).reshape(-1, 128, 256) @ from_heads
            return ((y + (F.layer_norm(y, (256,)) @ up).relu() @ down) ** 2).mean()

        return self.descending([(256, 768), (256, 256), (256, 1024), (1024, 256)], loss)


class OwnC:
    """What CuPy and PyOpenCL share. Each has `upload`, `escapes` and `xor`."""

    random = np.random.default_rng(1)

    def own_map(self, scale):
        re, im = (self.upload(3 * self.random.random(2**24 // scale, "f") - 2) for _ in range(2))
        return lambda: self.escapes(re, im), lambda counts: 0.15 < (counts.get() == 200).mean() < 0.2

    def own_reduce(self, scale):
        values = self.random.integers(0, 1000, 2**26 // scale, "i")
        x, wanted = self.upload(values), np.bitwise_xor.reduce(values)
        return lambda: self.xor(x).get(), lambda bits: bits == wanted


class CuPy(OwnC):
    def __init__(self):
        import cupy

        self.finish, self.upload = cupy.cuda.Device().synchronize, cupy.asarray
        self.escapes = cupy.ElementwiseKernel("float32 re, float32 im", "int32 out", ESCAPES % ("re", "im", "out"))
        self.xor = cupy.ReductionKernel("int32 x", "int32 y", "x", "a ^ b", "y = a", "0")


class PyOpenCL(OwnC):
    def __init__(self):
        import pyopencl as cl
        from pyopencl import array, elementwise, reduction, scan, tools

        context = cl.Context([cl.get_platforms()[int(sys.argv[1])].get_devices()[int(sys.argv[2])]])
        queue = cl.CommandQueue(context)
        pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
        self.finish, self.upload = queue.finish, lambda values: array.to_device(queue, values, allocator=pool)
        self.integers = lambda count: array.empty(queue, count, "i", allocator=pool)
        self.each = elementwise.ElementwiseKernel(context, "float *re, float *im, int *out", ESCAPES % ("re[i]", "im[i]", "out[i]"))
        self.xor = reduction.ReductionKernel(context, np.int32, "0", "a ^ b", "x[i]", "int *x")
        self.fill = scan.InclusiveScanKernel(context, np.int32, "b ? b : a", "0")

    def escapes(self, re, im):
        self.each(re, im, out := self.integers(len(re)))
        return out

    def own_scan(self, scale):
        indices = np.arange(2**26 // scale, dtype="i")
        values = indices * (indices % 97 == 3)
        x = self.upload(values)
        return lambda: self.fill(x, self.integers(len(x))), lambda filled: filled.get()[-1] == values.max()


library = globals()[os.environ["BENCH_LIBRARY"]]()
serve(lru_cache(maxsize=1)(lambda row, scale: getattr(library, row, lambda _scale: None)(scale)), library.finish)
