"""These are small tools for measurements over time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from avir_prep.quality.findings import Finding, found

Series = NDArray[Any]


def runs(marks: Series) -> list[tuple[int, int]]:
    """Give the start and stop of each run of true values."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist() if marks.any() else []
    return list(zip(edges[::2], edges[1::2], strict=True))


def middle(values: Series, share: float = 0.5) -> Any:
    """Give a quantile along the first axis, at a tenth of the cost of NumPy's own on short series."""
    return np.sort(values, axis=0)[min(int(share * len(values)), len(values) - 1)]


def running_median(values: Series, reach: int) -> Series:
    """Give the median of each value and `reach` more on either side."""
    places = np.arange(-reach, len(values) + reach).clip(0, len(values) - 1)
    return np.asarray(np.sort(sliding_window_view(values[places], 2 * reach + 1))[:, reach])


def beyond(
    code: str,
    times_s: Series,
    values: Series,
    limit: float,
    fact: str,
    *,
    below: bool = False,
    fewest: int = 2,
) -> Iterator[Finding]:
    """Yield a finding if the limit is passed `fewest` times running.

    It spans all such runs, and has their worst value, which is also formatted into `fact`.
    """
    fewest = min(fewest, len(values))
    passed = [run for run in runs(values < limit if below else values > limit) if run[1] - run[0] >= fewest]
    if passed:
        first, stop = passed[0][0], passed[-1][1]
        worst = np.nanmin(values[first:stop]) if below else np.nanmax(values[first:stop])
        step_s = times_s[1] - times_s[0] if len(times_s) > 1 else 0
        yield found(code, (times_s[first], times_s[stop - 1] + step_s), worst, fact.format(worst))
