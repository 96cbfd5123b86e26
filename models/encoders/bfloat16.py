"""When a transformer takes its large products in the CPU's bfloat16."""

import functools
import os
from pathlib import Path

import tensorflow as tf

VARIABLE = "SANA_BFLOAT16"  # 0 turns it off for every model.
PRODUCT_NAME = "encoder_product"  # Marks those products in a graph.
_INSTRUCTIONS = {"avx512_bf16", "amx_bf16"}
_CPU_FACTS = Path("/proc/cpuinfo")


def suits_this_machine() -> bool:
    """Without the instructions, or without oneDNN to use them, bfloat16 is slowly emulated."""
    is_off = "0" in (os.environ.get(VARIABLE), os.environ.get("TF_ENABLE_ONEDNN_OPTS"))
    return not is_off and _has_instructions() and not tf.config.get_visible_devices("GPU")


@functools.cache
def _has_instructions() -> bool:
    # NumPy does not list them, and TensorFlow's own test accepts any AVX-512.
    return _CPU_FACTS.exists() and not _INSTRUCTIONS.isdisjoint(_CPU_FACTS.read_text().split())
