"""Asks a policy for its action through the C interface, with nothing but ctypes.

    python3 choose_action.py LIBRARY MODEL [FEATURE=VALUE ...]

LIBRARY is the path of libtitrate.so, or libtitrate.so.0 once the package is installed. A feature left out is a gap.
"""

import ctypes
import math
import os
import sys
from ctypes import POINTER, byref, c_char_p, c_float, c_int32, c_int64, c_void_p


class Rows(ctypes.Structure):
    _fields_ = [
        ("values", POINTER(c_float)),
        ("count", c_int64),
        ("width", c_int64),
        ("sequences", c_int64),
        ("lengths", POINTER(c_int64)),
        ("steps", POINTER(c_int32)),
    ]


def open_library(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)

    def checked(status: int) -> None:
        if status != 0:
            raise RuntimeError(library.titrate_last_error().decode(errors="replace"))

    def declare(name: str, result: object, *arguments: object) -> None:
        function = getattr(library, f"titrate_{name}")
        function.restype, function.argtypes = result, arguments

    declare("last_error", c_char_p)
    declare("load", checked, c_char_p, c_int32, POINTER(c_void_p))
    declare("free", None, c_void_p)
    declare("feature_count", c_int64, c_void_p)
    declare("feature_name", c_char_p, c_void_p, c_int64)
    declare("output_count", c_int64, c_void_p)
    declare("caveat", c_char_p, c_void_p)
    declare("predict", checked, c_void_p, POINTER(Rows), POINTER(c_float), c_int64)
    declare("act", checked, c_void_p, POINTER(Rows), POINTER(c_int32), c_int64)
    return library


def report(library: ctypes.CDLL, model: c_void_p, state: dict[str, float]) -> None:
    width = library.titrate_feature_count(model)
    features = [library.titrate_feature_name(model, index).decode() for index in range(width)]
    if unknown := sorted(state.keys() - features):
        raise ValueError(f"there is no feature {unknown[0]}; the model has {', '.join(features)}")
    rows = Rows((c_float * width)(*(state.get(name, math.nan) for name in features)), count=1, width=width)
    action, q_values = c_int32(), (c_float * library.titrate_output_count(model))()
    library.titrate_act(model, rows, byref(action), 1)
    library.titrate_predict(model, rows, q_values, len(q_values))
    print(f"action {action.value}, with Q values", *(f"{value:.4f}" for value in q_values))
    if caveat := library.titrate_caveat(model).decode():
        print("note:", caveat)


def main(library_path: str, model_path: str, *pairs: str) -> None:
    library, model = open_library(library_path), c_void_p()
    library.titrate_load(os.fsencode(model_path), 1, byref(model))
    try:
        report(library, model, {name: float(value) for name, value in (pair.split("=") for pair in pairs)})
    finally:
        library.titrate_free(model)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (RuntimeError, ValueError) as error:
        sys.exit(f"choose_action: {error}")
