"""Writing a file so that a reader sees the old content or the new, and never a part."""

import os
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> bool:
    """Replace a file's content in one step, and leave it alone if it has that content already.

    Parameters
    ----------
    path : pathlib.Path
        Missing folders are created.
    content : str or bytes
        Text is written as UTF-8.

    Returns
    -------
    bool
        Whether the file changed.
    """
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and path.read_bytes() == data:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return True
