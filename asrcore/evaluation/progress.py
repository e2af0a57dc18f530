"""Show how far each model has got through a corpus, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bars(pace: float) -> Iterator[Callable[[str, int, int], None]]:
    """Yield a `progress` for `evaluate_systems`, which redraws its bar every `pace` seconds."""
    bars: dict[str, tqdm] = {}

    def progress(model: str, done: int, total: int) -> None:
        if model not in bars:
            close_bars()
            bars[model] = tqdm(desc=model, total=total, leave=False, mininterval=pace, delay=pace)
        bars[model].update(done - bars[model].n)

    def close_bars() -> None:
        for bar in bars.values():
            bar.close()

    try:
        yield progress
    finally:
        close_bars()
