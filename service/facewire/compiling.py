"""How kernels are compiled. This is the one place that leans on numba's own machinery.

numba makes machine code of every function, and again within each function that calls it. Here only
a kernel that Python calls is finished, together with all that it calls.
"""

import dis
import gc
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import cgutils, compiler, ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typed_passes import PreLowerStripPhis
from numba.extending import intrinsic

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    # Not "nnan" or "ninf", so that kernels can test for those, nor "arcp", so rounding is exact.
    "fastmath": {"contract", "reassoc", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._callee = _callee(function)
        super().__init__(function, targetoptions=_OPTIONS, pipeline_class=_EntryCompiler)

    @property
    def _numba_type_(self) -> Any:
        """What another kernel sees of this one."""
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._callee)

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile(self, signature: Any) -> Any:
        """Without the cycle collector, which would take a tenth of the time."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()


def _callee(function: Callable[..., Any]) -> Any:
    @cache
    def lowered(kinds: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        typing = cpu_target.typing_context
        target = cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, _OPTIONS)
        flags.no_compile = flags.no_cpython_wrapper = True
        flags.forceinline = all(it.opname != "FOR_ITER" for it in dis.get_instructions(function))
        library = _Unfinished(target.codegen(), function.__name__)
        return _CalleeCompiler(typing, target, library, kinds, None, flags, {}).compile_extra(
            function
        )

    def call(typing: Any, *given: Any) -> Any:
        kinds = tuple(map(numba.types.unliteral, given))
        callee = lowered(kinds)

        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            context.add_linking_libs([callee.library])
            values = cgutils.unpack_tuple(builder, args[0])
            return context.call_internal(builder, callee.fndesc, callee.signature, values)

        return callee.signature.return_type(numba.types.StarArgTuple(kinds)), emit

    return intrinsic(call)


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Finished(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Each has private copies of what it calls. Were they shared, the digits of a result would
        depend on the order in which kernels were loaded.
        """
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and "facewire" in function.name:
                function.linkage = "internal"
        super()._optimize_final_module()


class _EntryCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Finished(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _CalleeCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Borrowing, PreLowerStripPhis)
        passes.finalize()
        return [passes]


@register_pass(mutates_CFG=False, analysis_only=False)
class _Borrowing(FunctionPass):  # type: ignore[misc]
    """A kernel that only works on the arrays that it is given need not count references."""

    _name = "borrowing"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        kinds, typed = [state.return_type], state.typemap
        for block in state.func_ir.blocks.values():
            kinds += [typed[it.value.name] for it in block.find_insts(ir.SetAttr)]
            for step in block.find_insts(ir.Assign):
                if isinstance(step.value, ir.Expr) and step.value.op in ("call", "binop", "unary"):
                    kinds.append(typed[step.target.name])
        kinds += [it for it in typed.values() if isinstance(it, numba.types.StructRef)]
        if not any(state.targetctx.data_model_manager[it].contains_nrt_meminfo() for it in kinds):
            state.flags.nrt = False
            state.targetctx = compiler._make_subtarget(cpu_target.target_context, state.flags)
        return True
