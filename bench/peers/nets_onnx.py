"""A stored model's networks as ONNX graphs of fixed shapes, and its preprocessing in NumPy, for rows without gaps."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Stored = dict[str, Any]
NORM_EPSILON = 1e-6


class Graph:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return f"n{len(self.nodes) - 1}"

    def constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return f"c{len(self.constants) - 1}"

    def dense(self, x: str, name: str) -> str:
        return self.op("Gemm", x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def norm(self, x: str, name: str) -> str:
        gain, bias = self.weights[f"{name}.gain"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, gain, bias, epsilon=NORM_EPSILON)

    def serialized(self, inputs: dict[str, np.ndarray], results: list[str]) -> bytes:
        """Its one output is the mean of `results`."""
        mean = results[0] if len(results) == 1 else self.op("Mean", *results)
        graph = helper.make_graph(
            self.nodes,
            "titrate",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, x.shape) for name, x in inputs.items()],
            [helper.make_tensor_value_info(mean, TensorProto.FLOAT, None)],
            self.constants,
        )
        return helper.make_model(graph, ir_version=11, opset_imports=[helper.make_opsetid("", 23)]).SerializeToString()


def prepare(rows: np.ndarray, recipe: Stored) -> np.ndarray:
    limit = recipe["limit"] or np.inf
    x = ((rows - recipe["centers"]) / recipe["spreads"]).clip(-limit, limit)
    own, counts = x[:, recipe["summarized"]], np.arange(1, len(x) + 1)[:, None]
    so_far = np.stack([own.cumsum(0) / counts, np.minimum.accumulate(own), np.maximum.accumulate(own)], axis=2)
    return np.hstack([x, so_far.reshape(len(x), -1)]).astype(np.float32)


def attend(graph: Graph, x: str, block: str, shape: Stored, steps: int, fused: bool) -> str:
    heads, size = shape["heads"], shape["head_size"]
    parts = [graph.dense(x, f"{block}.{part}") for part in ("query", "key", "value")]
    if fused:
        batched = [graph.op("Reshape", part, np.array([1, steps, -1])) for part in parts]
        mixed = graph.op("Attention", *batched, q_num_heads=heads, kv_num_heads=heads, is_causal=1)
    else:
        q, k, v = (
            graph.op("Transpose", graph.op("Reshape", part, np.array([steps, heads, size])), perm=order)
            for part, order in zip(parts, ([1, 0, 2], [1, 2, 0], [1, 0, 2]), strict=True)
        )
        scores = graph.op("Mul", graph.op("MatMul", q, k), np.array(size**-0.5, np.float32))
        mask = np.triu(np.full((steps, steps), -np.inf, np.float32), 1)
        mixed = graph.op("MatMul", graph.op("Softmax", graph.op("Add", scores, mask)), v)
        mixed = graph.op("Transpose", mixed, perm=[1, 0, 2])
    return graph.dense(graph.op("Reshape", mixed, np.array([steps, -1])), f"{block}.output")


def transformer(graph: Graph, x: str, member: str, shape: Stored, steps: int, fused: bool) -> str:
    if shape["projection"]:
        x = graph.dense(x, f"{member}.projection")
    x = graph.op("Add", x, graph.weights[f"{member}.positions"][:steps])
    for block in (f"{member}.blocks.{index}" for index in range(shape["blocks"])):
        for sublayer in ("attention", "feed_forward"):
            norm = f"{block}.{sublayer}_norm"
            given = graph.norm(x, norm) if shape["norm_first"] else x
            if sublayer == "attention":
                branch = attend(graph, given, block, shape, steps, fused)
            else:
                branch = graph.dense(graph.op("Relu", graph.dense(given, f"{block}.expand")), f"{block}.contract")
            x = graph.op("Add", x, branch)
            x = x if shape["norm_first"] else graph.norm(x, norm)
    for layer in range(len(shape["head"])):
        x = graph.op("Relu", graph.dense(x, f"{member}.head.{layer}"))
    return graph.op("Sigmoid", graph.dense(x, f"{member}.logits"))


def q_network(graph: Graph, x: str, member: int, shape: Stored) -> str:
    for layer in range(len(shape["hidden"]) + 1):
        x = graph.op(shape["activation"].capitalize(), x) if layer else x
        x = graph.op("Gemm", x, *(graph.weights[f"layers.{layer}.{part}"][member] for part in ("weight", "bias")))
    return x


def export(folder: Path, rows: np.ndarray) -> tuple[list[bytes], dict[str, np.ndarray]]:
    """The graphs to choose from (attention as one op, and written out), and their inputs for `rows`."""
    model, weights = json.loads((folder / "model.json").read_text()), load_file(folder / "weights.safetensors")
    if model["kind"] != "transformer":
        graph, shape, inputs = Graph(weights), model["network"], {"x": prepare(rows, model["preprocessing"])}
        return [graph.serialized(inputs, [q_network(graph, "x", m, shape) for m in range(shape["members"])])], inputs
    members = {f"members.{index}": member for index, member in enumerate(model["members"])}
    inputs = {name: prepare(rows, member["preprocessing"]) for name, member in members.items()}
    graphs = []
    for fused in (False, True):
        graph = Graph(weights)
        risks = [
            transformer(graph, name, name, member["network"], len(rows), fused) for name, member in members.items()
        ]
        graphs.append(graph.serialized(inputs, risks))
    return graphs, inputs
