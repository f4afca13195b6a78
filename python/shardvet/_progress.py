"""Tells the caller, a terminal or a notebook how far a job has come."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

# A bar appears only after this time, so that a short job prints nothing.
QUIET_SECONDS = 0.5
BAR_WIDTH = 24


class Progress(NamedTuple):
    """How far a job has come. If it reads the data again, all but `seconds` start again at 0."""

    records: int
    bytes: int
    fraction: float | None  # It is None if the size is unknown, as that of a pipe is.
    seconds: float


ProgressChoice = Callable[[Progress], object] | bool | None
# It takes the records, the bytes and the total of bytes, which may be 0.
Watcher = Callable[[int, int, int], object]


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def in_terminal() -> bool:
    try:
        return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    except (AttributeError, ValueError):  # Standard error is None, or is closed.
        return False


class TerminalBar:
    def __init__(self) -> None:
        self.width = 0

    def draw(self, fraction: float | None, text: str) -> None:
        if fraction is not None:
            text = f"[{'#' * int(fraction * BAR_WIDTH):{BAR_WIDTH}}] {text}"
        columns = 0
        with contextlib.suppress(AttributeError, OSError, ValueError):
            columns = os.get_terminal_size(sys.stderr.fileno()).columns
        text = text.ljust(self.width)[: (columns or 80) - 1]
        self.width = len(text)
        print(f"\r{text}", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)


class NotebookBar:
    """Updates one output in place, which needs no widget library."""

    def __init__(self) -> None:
        self.handle: Any = None

    def draw(self, fraction: float | None, text: str) -> None:
        value = "" if fraction is None else f' value="{fraction:.3f}"'
        bundle = {"text/plain": text, "text/html": f"<progress{value}></progress> {text}"}
        if self.handle:
            self.handle.update(bundle, raw=True)
        else:
            self.handle = sys.modules["IPython"].display.display(bundle, raw=True, display_id=True)

    def erase(self) -> None:
        if self.handle:
            self.handle.update({"text/plain": "", "text/html": ""}, raw=True)


class Display:
    """Words the progress for a bar. The speed and the time left are those of the current pass."""

    def __init__(self, bar: TerminalBar | NotebookBar) -> None:
        self.bar = bar
        self.start = self.latest = Progress(0, 0, 0, 0)

    def __call__(self, now: Progress) -> None:
        if now.bytes < self.latest.bytes / 2:  # Damage makes a reader go back a little, too.
            self.start = self.latest
        self.latest = now
        if now.seconds < QUIET_SECONDS:
            return
        seconds = now.seconds - self.start.seconds
        parts = [] if now.fraction is None else [f"{int(100 * now.fraction):3}%"]
        parts.append(f"{now.records:,} records")
        if now.bytes and seconds > 0:
            parts.append(f"{now.bytes / seconds / 1e6:.0f} MB/s")
        if now.fraction:
            parts.append(f"{seconds * (1 - now.fraction) / now.fraction:.0f} s left")
        self.bar.draw(now.fraction, "  ".join(parts))


@contextlib.contextmanager
def progress_callback(choice: ProgressChoice) -> Iterator[Callable[[Progress], object] | None]:
    """Gives the function to call for the keyword `progress`, and erases any bar at the end."""
    if callable(choice):
        yield choice
    elif choice not in (None, True, False):
        raise ValueError("progress must be a function, True, False or None")
    elif choice or (choice is None and (in_notebook() or in_terminal())):
        bar = NotebookBar() if in_notebook() else TerminalBar()
        try:
            yield Display(bar)
        finally:
            bar.erase()
    else:
        yield None


def watcher_for(callback: Callable[[Progress], object]) -> Watcher:
    started = time.monotonic()

    def watch(records: int, size: int, total: int) -> None:
        fraction = min(size / total, 1.0) if total else None
        callback(Progress(records, size, fraction, time.monotonic() - started))

    return watch
