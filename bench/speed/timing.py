"""Taking samples, and summing them up."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any, TypeVar

T = TypeVar("T")


def timed(work: Callable[..., T], *args: Any) -> tuple[float, T]:
    """The milliseconds that `work` took, and its result, to check once the clock has stopped."""
    began = time.perf_counter()
    result = work(*args)
    return (time.perf_counter() - began) * 1000, result


def milliseconds(work: Callable[..., Any], *args: Any) -> float:
    return timed(work, *args)[0]


def percentile(samples: list[float], share: float) -> float:
    return sorted(samples)[min(len(samples) - 1, int(len(samples) * share))]


def with_p99(samples: list[float]) -> str:
    return f"{median(samples):.1f} ms, p99 {percentile(samples, 0.99):.1f} ms"
