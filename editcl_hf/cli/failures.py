"""Which failures are the user's or the machine's and no bug, and the line that names each one's cause."""

import re

# PyTorch, safetensors and tokenizers raise classes of their own, or plain ones, so only the words tell.
NO_MEMORY = re.compile(r"can't allocate memory|not enough memory|out of memory|bad_alloc", re.IGNORECASE)
NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded|File too large|not enough space on the disk")
TORCH_WRITE = re.compile(r"PytorchStreamWriter failed writing|inline_container.*unexpected pos")


def explain(error: Exception) -> str | None:
    """None for a bug, whose traceback is worth seeing."""
    message = str(error)
    if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and NO_MEMORY.search(message)):
        return "ran out of memory: split any very long line or cell, or use a smaller batch size"
    if not isinstance(error, ValueError) and (found := NO_ROOM.search(message)):
        file = getattr(error, "filename", None) or "a file"
        return f"could not write {file} ({found[0]}): make room, or write somewhere else"
    if isinstance(error, RuntimeError) and TORCH_WRITE.search(message):
        return "could not write a checkpoint, as when the disk is full: make room, or write somewhere else"
    if isinstance(error, ImportError) and "pip install" in message:  # an extra that is missing
        return message
    return message if isinstance(error, ValueError | OSError | FloatingPointError) else None
