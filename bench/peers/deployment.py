"""Times a cold start, and one call of the C interface beside ONNX Runtime on the same weights: deployment.py BUILD.

Both are called from Python on buffers bound in advance. titrate's time includes checking, imputing and scaling the
raw rows; ONNX Runtime gets them prepared. Each side counts with its best thread count. Exits 1 if a target is missed.
"""

from __future__ import annotations

import ctypes
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nets_onnx
import numpy as np
import onnxruntime
from peers import best_seconds

BINDINGS = runpy.run_path(str(Path(__file__).resolve().parents[2] / "examples/choose_action.py"))
LEAST_RATIO = 2
MOST_START_SECONDS = 0.05
THREAD_COUNTS = sorted({1, len(os.sched_getaffinity(0))})
STEPS, WIDTH, LABELS = 36, 62, 5  # Of the nutrition study.
STATE_WIDTH, ACTIONS = 17, 10  # Of the steroid study.


def write_table(path: Path, steps: int, features: np.ndarray, **others: np.ndarray) -> Path:
    ids, step = np.divmod(np.arange(len(features)), steps)
    header = ["id", "step", *(f"x{column}" for column in range(features.shape[1])), *others]
    cells = np.column_stack([ids, step, features, *others.values()])
    np.savetxt(path, cells, fmt="%.6g", delimiter=",", header=",".join(header), comments="")
    return path


def train(titrate: Path, kind: str, preset: str, folder: Path) -> np.ndarray:
    """Makes folder/model, and returns the rows to predict, which folder/one.csv holds too."""
    random = np.random.default_rng(0)
    if kind == "transformer":
        x = random.normal(size=(50 * STEPS, WIDTH))
        labels = {f"y{k}": x[:, k] > 0 for k in range(LABELS)}
        table = write_table(folder / "table.csv", STEPS, x, **labels)
        rows, flags = x[:STEPS], ["--label", ",".join(labels), "--epochs", "1"]
    else:
        x = random.normal(size=(2000, STATE_WIDTH))
        table = write_table(folder / "table.csv", 5, x, action=random.integers(ACTIONS, size=len(x)), reward=x[:, 0])
        rows, flags = x[:1], ["--steps", "100"]
    flags += ["--preset", preset, "--device", "cpu", "--quiet"]
    subprocess.run([titrate, "train", kind, table, *flags, "--out", folder / "model"], check=True)
    write_table(folder / "one.csv", len(rows), rows)
    return rows.astype(np.float32)


def start_seconds(titrate: Path, folder: Path) -> float:
    """The median life of a process that loads the model, predicts, and writes its file."""
    spans = []
    for attempt in range(21):
        words = [str(titrate), "predict", "model", "one.csv", "--out", f"{attempt}.csv"]
        start = time.perf_counter()
        subprocess.run(words, cwd=folder, check=True, stderr=subprocess.DEVNULL)
        spans.append(time.perf_counter() - start)
    return statistics.median(spans)


def call_seconds(call: Callable[[], object]) -> float:
    """The best of many rounds of two milliseconds or so, of which some escape every disturbance."""
    time.sleep(0.2)  # The other side's idle threads stop spinning.
    return best_seconds(call, max(1, int(2e-3 / best_seconds(call, 5))), rounds=200)


def time_titrate(library: ctypes.CDLL, model: Path, rows: np.ndarray, threads: int) -> tuple[float, np.ndarray]:
    handle, floats = ctypes.c_void_p(), ctypes.POINTER(ctypes.c_float)
    library.titrate_load(os.fsencode(model), threads, ctypes.byref(handle))
    outputs = np.empty((len(rows), library.titrate_output_count(handle)), np.float32)
    given = BINDINGS["Rows"](rows.ctypes.data_as(floats), *rows.shape, 1, (ctypes.c_int64 * 1)(len(rows)))
    arguments = handle, ctypes.byref(given), outputs.ctypes.data_as(floats), ctypes.c_int64(outputs.size)
    library.titrate_predict(*arguments)
    seconds = call_seconds(partial(library["titrate_predict"], *arguments))  # Without the bindings' checks in Python.
    library.titrate_free(handle)
    return seconds, outputs


def time_peer(graph: bytes, inputs: dict[str, np.ndarray], expected: np.ndarray, threads: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    binding, outputs = session.io_binding(), np.empty_like(expected)
    for name, values in inputs.items():
        binding.bind_cpu_input(name, values)
    binding.bind_output(session.get_outputs()[0].name, "cpu", 0, np.float32, outputs.shape, outputs.ctypes.data)
    seconds = call_seconds(partial(session._sess.run_with_iobinding, binding._iobinding, None))  # Likewise.
    np.testing.assert_allclose(outputs, expected, atol=1e-5, equal_nan=False)
    return seconds


def race(build: Path, kind: str, preset: str, folder: Path) -> bool:
    rows = train(build / "titrate", kind, preset, folder)
    start = start_seconds(build / "titrate", folder)
    library = BINDINGS["open_library"](str(build / "libtitrate.so"))
    graphs, inputs = nets_onnx.export(folder / "model", rows)
    ours, theirs = [], []
    for threads in THREAD_COUNTS:
        seconds, outputs = time_titrate(library, folder / "model", rows, threads)
        ours.append(seconds)
        theirs.append(min(time_peer(graph, inputs, outputs, threads) for graph in graphs))
    ratio = min(theirs) / min(ours)
    shown = [json.dumps([round(seconds * 1e6, 1) for seconds in side]) for side in (ours, theirs)]
    print(
        f"{kind}, {preset}: cold start {start * 1e3:.1f} ms; one call on {THREAD_COUNTS} threads: "
        f"titrate {shown[0]} us, ONNX Runtime {shown[1]} us = {ratio:.2f}x of {LEAST_RATIO}x",
        flush=True,
    )
    return ratio >= LEAST_RATIO and start < MOST_START_SECONDS


def main(build: str) -> int:
    print(f"ONNX Runtime {onnxruntime.__version__}")
    results = []
    for kind in ("transformer", "cql"):
        for preset in ("paper", "default"):
            with tempfile.TemporaryDirectory() as folder:
                results.append(race(Path(build).resolve(), kind, preset, Path(folder)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
