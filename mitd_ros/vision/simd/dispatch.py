"""Spares Numba the work that our kernels do not need, which is most of the time that it takes to compile them."""

import gc
from typing import Any

from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher


class _Library(JITCodeLibrary):
    """A function that Python cannot call is only ever copied into its callers, and optimised with them."""

    def _optimize_final_module(self) -> None:
        module = self._final_module
        functions = [function for function in module.functions if not function.is_declaration]
        is_jitted = any(variable.name.startswith("_ZN08NumbaEnv") for variable in module.global_variables)
        if is_jitted and not any(function.name.startswith("_ZN7cpython") for function in functions):
            self._finalized = True
            self._shared_module = self._get_module_for_linking().clone()
            for function in functions:
                function.linkage = binding.Linkage.internal  # so the optimiser drops it, and no machine code is made
        super()._optimize_final_module()


class Dispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One version serves every constant argument. LLVM folds them in when it inlines the call."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    @global_compiler_lock
    def compile(self, sig: Any) -> Any:
        codegen, collects = self.targetctx.codegen(), gc.isenabled()
        others, codegen._library_class = codegen._library_class, _Library
        gc.disable()  # compiling makes millions of objects, which every collection would visit
        try:
            return super().compile(sig)
        finally:
            codegen._library_class = others
            if collects:
                gc.enable()
