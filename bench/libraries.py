"""What differs among the Python libraries in the benchmark of whole jobs. Any other name is the library's own."""
from importlib import import_module
from importlib.util import find_spec


def use_best_device(torch):
    """Has PyTorch compute on the GPU, or on the CPU if it has none. Returns the function that waits for that device."""
    on_gpu = torch.cuda.is_available()
    torch.set_default_device("cuda" if on_gpu else "cpu")
    return torch.cuda.synchronize if on_gpu else lambda: None


class LikeNumPy:
    def __init__(self, name):
        self.module = import_module(name)
        self.erf = import_module("scipy.special" if name == "numpy" else "cupyx.scipy.special").erf
        self.finish = (lambda: None) if name == "numpy" else self.module.cuda.Device().synchronize
        self.rng = self.module.random.default_rng(1)
        self.add_at = self.module.add.at

    def __getattr__(self, name):
        setattr(self, name, found := getattr(self.module, name))
        return found

    def normal(self, *shape): return self.rng.standard_normal(shape, self.float32)
    def uniform(self, *shape): return self.rng.random(shape, self.float32)
    def integers(self, top, *shape): return self.rng.integers(0, top, shape)
    def floats(self, values): return self.array(values, self.float32)
    def relu(self, x): return self.maximum(x, 0)
    def gelu(self, x): return 0.5 * x * (1 + self.erf(x * 0.7071))
    def padded(self, x): return self.pad(x, 1)
    def top10(self, x): return self.argsort(-x, axis=-1)[..., :10].tolist()
    def as_bytes(self, x): return x.astype(self.uint8)
    def permuted(self, x): return self.ascontiguousarray(x.transpose(2, 0, 1))
    def sorted(self, x, axis): return self.sort(x, axis=axis)
    def row_medians(self, x): return self.median(x, axis=2)

    def softmax(self, x):
        powers = self.exp(x - x.max(axis=-1, keepdims=True))
        return powers / powers.sum(axis=-1, keepdims=True)

    def layer_norm(self, x, gain):
        centred = x - x.mean(axis=1, keepdims=True)
        return centred / self.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-5) * gain


class PyTorch(LikeNumPy):
    def __init__(self):
        torch = self.module = import_module("torch")
        self.finish = use_best_device(torch)
        torch.set_grad_enabled(False)
        self.relu, self.copy, self.floats = torch.relu, torch.clone, torch.tensor
        self.normal, self.uniform, self.gelu = torch.randn, torch.rand, torch.nn.functional.gelu
        if find_spec("transformers"):
            self.bert = self.sentence_model

    def integers(self, top, *shape): return self.randint(top, shape)
    def add_at(self, out, indices, values): out.index_add_(0, indices, values)
    def padded(self, x): return self.nn.functional.pad(x, (1, 1, 1, 1))
    def top10(self, x): return x.topk(10).indices.tolist()
    def as_bytes(self, x): return x.to(self.uint8)
    def permuted(self, x): return x.permute(2, 0, 1).contiguous()
    def sorted(self, x, axis): return x.sort(axis).values
    def row_medians(self, x): return x.median(2).values
    def softmax(self, x): return x.softmax(-1)
    def layer_norm(self, x, gain): return self.nn.functional.layer_norm(x, (1024,), gain)

    def sentence_model(self):
        from transformers import BertConfig, BertModel

        shapes = BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
        model = BertModel(shapes, add_pooling_layer=False).eval()

        def embed(rows):
            tokens = self.tensor(rows)
            mask = tokens != 0
            sums = (model(tokens, attention_mask=mask).last_hidden_state * mask[..., None]).sum(1)
            return (sums / sums.norm(dim=1, keepdim=True)).cpu()

        return embed


def library(name):
    return PyTorch() if name == "PyTorch" else LikeNumPy(name.lower())
