"""Running out of memory, and faults that only a restart clears. Neither is run again to see."""

from __future__ import annotations

from .findings import Ask, Findings
from .plugin import repair
from .scene import Scene


@repair(".*", r"device-side assert|illegal memory access|CUDNN_STATUS_EXECUTION_FAILED", order=0)
async def broken_device(scene: Scene) -> Findings:
    """a fault on the GPU"""
    yield Ask(
        "A computation faulted on the GPU, most often over a label or an index out of range. "
        "Every later GPU call in this kernel will fail too, so only a restart helps.",
        "Save what you need and restart the kernel. Then run the cell on the CPU, where the error "
        "names the bad value.",
    )


@repair(r"\w*(?:MemoryError|ResourceExhaustedError)|RuntimeError", order=0)
async def out_of_memory(scene: Scene) -> Findings:
    """running out of memory"""
    message = scene.error.message.lower()
    if scene.error.name == "RuntimeError" and not any(
        words in message for words in ("out of memory", "allocate memory", "not enough memory")
    ):
        return
    if any(word in message for word in ("cuda", "mps", "gpu", "hip ")):
        cause = (
            "The GPU ran out of memory, and nothing was tried on it. The failed cell's tensors "
            "stay allocated while Python keeps this error, so if a smaller batch fails too, "
            "only a restart helps."
        )
        choices = ("Use a smaller batch.", "Evaluate under torch.no_grad().", "Use the CPU.")
    else:
        cause = (
            "The cell asked for more memory than this machine can give. A restart helps only if "
            "other variables hold that memory, and not if this one result is too large."
        )
        choices = (
            "Work in batches.",
            "Use a smaller type, or a sample.",
            "Its shape is a mistake.",
        )
    yield Ask(cause, "How should the cell use less?", *choices)
