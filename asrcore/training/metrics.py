"""Average metrics over batches of different sizes."""

from torch import Tensor

Metrics = dict[str, tuple[Tensor | float, Tensor | float]]  # name -> (total, count)
Scores = dict[str, dict[str, float]]  # split -> metric -> value


class MetricSums:
    """Adds up each metric's total and count. Tensors stay on their device until `means`."""

    def __init__(self) -> None:
        self.sums: Metrics = {}

    def add(self, metrics: Metrics) -> "MetricSums":
        for name, (total, count) in metrics.items():
            old_total, old_count = self.sums.get(name, (0.0, 0.0))
            self.sums[name] = (old_total + total, old_count + count)
        return self

    def means(self) -> dict[str, float]:
        return {name: float(total / count) for name, (total, count) in self.sums.items() if count}
