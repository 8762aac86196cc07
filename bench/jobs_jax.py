"""JAX's side of the five loops. Each step is compiled, and Python runs the loop."""
import os
from functools import lru_cache

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax

import loops
from serving import serve

jax.config.update("jax_default_matmul_precision", "highest")


class JAX:
    key = jax.random.key(1)
    compiled = staticmethod(jax.jit)
    relu, softmax = staticmethod(jax.nn.relu), staticmethod(jax.nn.softmax)

    def __getattr__(self, name): return getattr(jax.numpy, name)
    def uniform(self, *shape): return jax.random.uniform(self.key, shape)
    def integers(self, top, *shape): return jax.random.randint(self.key, shape, 0, top)
    def padded(self, x): return jax.numpy.pad(x, 1)

    def normal(self, *shape):
        values, self.key = self.keyed_normal(self.key, *shape)
        return values

    def keyed_normal(self, key, *shape):
        now, later = jax.random.split(key)
        return jax.random.normal(now, shape), later


@lru_cache(maxsize=1)
def find(row, _scale):
    work, check = getattr(loops, row)(JAX())
    return lambda: jax.block_until_ready(work()), check


serve(find, lambda: None)
