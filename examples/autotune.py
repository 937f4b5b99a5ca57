"""Picks a tile's padding through libbankcheck, as an autotuner would prune its candidates."""
import ctypes
import json
from ctypes import c_bool, c_char_p, c_void_p

lib = ctypes.CDLL("libbankcheck.so.0")
for name, result, *arguments in [
    ("options_new", c_void_p),
    ("options_set", c_bool, c_void_p, c_char_p, c_char_p, c_void_p),
    ("analyse_text", c_void_p, c_void_p, c_char_p, c_void_p),
    ("render", c_void_p, c_void_p, c_void_p, c_char_p, c_void_p),
    ("error_text", c_void_p, c_void_p),
    ("free", None, c_void_p),
    ("report_free", None, c_void_p),
    ("options_free", None, c_void_p),
]:
    function = getattr(lib, "bankcheck_" + name)
    function.restype, function.argtypes = result, arguments


def take(pointer):
    text = ctypes.string_at(pointer).decode()
    lib.bankcheck_free(pointer)
    return text


def analyse(kernel, **settings):
    error = (ctypes.c_uint64 * 512)()  # room for a struct bankcheck_error
    options, report = lib.bankcheck_options_new(), None
    try:
        if all(lib.bankcheck_options_set(options, k.encode(), v.encode(), error) for k, v in settings.items()):
            report = lib.bankcheck_analyse_text(options, kernel.encode(), error)
        if not report:
            raise ValueError(take(lib.bankcheck_error_text(error)))
        return json.loads(take(lib.bankcheck_render(report, options, b"json", error)))
    finally:
        lib.bankcheck_report_free(report)
        lib.bankcheck_options_free(options)


def excess(pad):
    report = analyse("__shared__ float t[32][32 + PAD]; t[tx][ty];", block="32,8", define=f"PAD={pad}")
    return report["results"][0]["totals"]["shared"]["load"]["excess"]


print("best padding:", min(range(8), key=excess))
