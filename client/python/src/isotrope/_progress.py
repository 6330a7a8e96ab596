"""Progress bars."""

from typing import Any

_QUIET_SECONDS = 1


def progress_bar(show: bool | None, description: str, **options: Any) -> Any:
    """With `show` None, it appears only in a terminal or a notebook, and only if work is slow."""
    from tqdm.auto import tqdm  # Slow to import, and most processes never need it.

    if show is None:
        return tqdm(desc=description, disable=None, delay=_QUIET_SECONDS, **options)
    return tqdm(desc=description, disable=not show, **options)
