"""The kernels are written for no processor in particular. This has LLVM translate them for a 64-bit Arm."""

import json
import os
import subprocess
import sys

import pytest
from llvmlite import binding

TRIPLE = "aarch64-unknown-linux-gnu"
PROGRAM = f"""
import gc, json, re
from mitd_ros.recognition.warm_up import warm_up_kernels
from mitd_ros.vision.simd.dispatch import Dispatcher
from llvmlite import binding

warm_up_kernels()
binding.initialize_all_targets()
binding.initialize_all_asmprinters()
machine, found = binding.Target.from_triple({TRIPLE!r}).create_target_machine("cortex-a72", opt=2), {{}}
for kernel in gc.get_objects():
    if type(kernel) is Dispatcher and kernel.targetoptions.get("nogil"):
        for code in kernel.inspect_llvm().values():
            if re.search(r"<(16 x float|32 x i16|\\d+ x i8)>", code):
                module = binding.parse_assembly(code.replace("llvm.x86.atomic", "count_references"))
                module.triple, module.data_layout = {TRIPLE!r}, str(machine.target_data)
                assembly = machine.emit_assembly(module)
                found[kernel.__name__] = sorted(set(re.findall(r"(\\w+)\\s+v\\d+\\.(?:4s|8h)", assembly)))
print(json.dumps(found))
"""


def test_the_kernels_of_a_search_become_neon_code(tmp_path):
    binding.initialize_all_targets()
    try:
        binding.Target.from_triple(TRIPLE)
    except RuntimeError:
        pytest.skip("this llvmlite cannot make code for Arm")
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    one_core = f"import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n{PROGRAM}"  # or some are loaded
    found = json.loads(subprocess.check_output([sys.executable, "-c", one_core], env=os.environ | generic))
    assert {"umull"} <= set(found["_fill"]) and {"smax", "smin"} <= set(found["_scan_octaves"])
    for kernel in ("_orient", "_describe", "_grow_hypotheses", "_descend", "_compare_octaves"):
        assert "fmla" in found[kernel]
    assert all(found.values())
