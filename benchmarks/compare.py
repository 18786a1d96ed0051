"""Decides whether a side's results are right."""
import numpy as np

from compiled import Failure

Arrays = list[np.ndarray]


def check(side: str, results: Arrays, expected: Arrays,
          tolerance: dict[str, float], share: float = 0) -> None:
    """Without a tolerance, `share` of the largest magnitude is allowed."""
    if [got.shape for got in results] != [want.shape for want in expected]:
        raise Failure(f"{side} gives results of other shapes than expected")
    for index, (got, want) in enumerate(zip(results, expected)):
        got, want = got.astype(float), want.astype(float)
        largest = np.abs(want[np.isfinite(want)]).max(initial=0)
        atol = tolerance.get("atol", share * largest)
        if not np.allclose(got, want, tolerance.get("rtol", 0), atol, True):
            raise Failure(f"result {index} of {side} is off by up to "
                          f"{np.abs(got - want).max():.3g}; {atol:.3g} is "
                          "allowed")
