"""Writes the network as an int8 ONNX graph of standard operators.

ONNX Runtime's own dynamic quantiser takes one scale from a whole batch, so a
passage's score would move with its batch-mates and its padding. Here each token
has its own scale, and a score depends on the passage alone.
"""

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from .network import MASKED, Network

OPSET, IR_VERSION = 20, 9
# Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights overflow.
WEIGHT_PEAK = 63

type Floats = NDArray[np.float32]


def quantise(rows: Floats, peak: int) -> tuple[NDArray[np.int8], Floats]:
    """Return rows as integers within ±peak, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-8) / peak
    return np.round(rows / scales[:, None]).astype(np.int8), scales


class Builder:
    """Collects nodes and constants. Each method returns the name of its result."""

    def __init__(self, network: Network) -> None:
        self.config = network.bert.config
        self.weights: dict[str, Floats] = {
            name.removeprefix("bert."): value.numpy()
            for name, value in network.state_dict().items()
        }
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, **attributes: float | list[int]) -> str:
        name = f"{kind}_{len(self.nodes)}"
        node = helper.make_node(kind, inputs, [name])
        node.attribute.extend(helper.make_attribute(k, v) for k, v in attributes.items())
        self.nodes.append(node)
        return name

    def const(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = f"const_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def ints(self, *values: int) -> str:
        return self.const(values, np.int64)

    def norm(self, x: str, name: str) -> str:
        gain, bias = (self.const(self.weights[f"{name}.LayerNorm.{p}"]) for p in ("weight", "bias"))
        return self.op("LayerNormalization", x, gain, bias, epsilon=self.config.layer_norm_eps)

    def linears(self, x: str, *names: str) -> list[str]:
        """Apply each named layer to x, which is quantised once for them all."""
        peak = self.op("ReduceMax", self.op("Abs", x), self.ints(-1))
        peak = self.op("Max", peak, self.const(1e-8))
        zero = self.const(128, np.uint8)
        unit = self.op("Mul", x, self.op("Reciprocal", peak))
        levels = self.op("QuantizeLinear", unit, self.const(1 / 127), zero)
        results = []
        for name in names:
            weight, scales = quantise(self.weights[f"{name}.weight"], WEIGHT_PEAK)
            y = self.op("MatMulInteger", levels, self.const(weight.T, np.int8), zero)
            y = self.op("Mul", self.op("Cast", y, to=TensorProto.FLOAT), self.const(scales / 127))
            y = self.op("Mul", y, peak)
            results.append(self.op("Add", y, self.const(self.weights[f"{name}.bias"])))
        return results

    def embed(self, ids: str) -> str:
        table, scales = quantise(self.weights["embeddings.word_embeddings.weight"], 127)
        words = self.op("Gather", self.const(table, np.int8), ids)
        words = self.op("Cast", words, to=TensorProto.FLOAT)
        words = self.op("Mul", words, self.op("Gather", self.const(scales[:, None]), ids))
        places = (
            self.weights["embeddings.position_embeddings.weight"]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
        )
        used = self.op("Slice", self.const(places), self.ints(0), self.op("Shape", ids, start=1))
        return self.norm(self.op("Add", words, used), "embeddings")

    def attend(self, x: str, padding: str, name: str) -> str:
        heads = self.config.num_attention_heads
        width = self.config.hidden_size // heads
        query, key, value = (
            self.op("Reshape", y, self.ints(0, 0, heads, width))
            for y in self.linears(x, f"{name}.query", f"{name}.key", f"{name}.value")
        )
        query = self.op("Transpose", query, perm=[0, 2, 1, 3])
        scores = self.op("MatMul", query, self.op("Transpose", key, perm=[0, 2, 3, 1]))
        scores = self.op("Add", self.op("Mul", scores, self.const(width**-0.5)), padding)
        value = self.op("Transpose", value, perm=[0, 2, 1, 3])
        mixed = self.op("MatMul", self.op("Softmax", scores), value)
        mixed = self.op("Transpose", mixed, perm=[0, 2, 1, 3])
        return self.op("Reshape", mixed, self.ints(0, 0, heads * width))

    def residual(self, x: str, y: str, name: str) -> str:
        return self.norm(self.op("Add", *self.linears(y, f"{name}.dense"), x), name)

    def layer(self, x: str, padding: str, name: str) -> str:
        mixed = self.attend(x, padding, f"{name}.attention.self")
        x = self.residual(x, mixed, f"{name}.attention.output")
        wide = self.op("Gelu", *self.linears(x, f"{name}.intermediate.dense"))
        return self.residual(x, wide, f"{name}.output")

    def logits(self, ids: str, attention_mask: str) -> str:
        mask = self.op("Cast", attention_mask, to=TensorProto.FLOAT)
        padding = self.op("Mul", self.op("Sub", self.const(1), mask), self.const(MASKED))
        per_head = self.op("Unsqueeze", padding, self.ints(1, 2))
        x = self.embed(ids)
        for i in range(self.config.num_hidden_layers):
            x = self.layer(x, per_head, f"encoder.layer.{i}")
        tokens = self.op("MatMul", x, self.const(self.weights["head.weight"].T))
        tokens = self.op("Add", self.op("Squeeze", tokens, self.ints(2)), padding)
        pooled = self.op("ReduceLogSumExp", tokens, self.ints(1))
        odds = self.op("Sub", pooled, self.op("Log", self.op("ReduceSum", mask, self.ints(1))))
        odds = self.op("Add", odds, self.const(self.weights["head.bias"]))
        return self.op("Mul", odds, self.const([-0.5, 0.5]))


def to_onnx(network: Network) -> bytes:
    """Return a model from input_ids and attention_mask to [benign, injection] logits."""
    builder = Builder(network)
    names = ("input_ids", "attention_mask")
    builder.nodes.append(helper.make_node("Identity", [builder.logits(*names)], ["logits"]))
    graph = helper.make_graph(
        builder.nodes,
        "drawbar-injection",
        [helper.make_tensor_value_info(n, TensorProto.INT64, ["batch", "length"]) for n in names],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 2])],
        builder.constants,
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())
