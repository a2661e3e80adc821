"""Results that draw themselves. Matplotlib is imported only when one does."""

from abc import ABC, abstractmethod

lazy from matplotlib import pyplot as plt
lazy from matplotlib.figure import Figure


class Plotted(ABC):
    """A result that can draw itself."""

    @abstractmethod
    def figure(self) -> Figure:
        """A new figure, which pyplot does not hold."""

    def plot(self) -> Figure:
        """A new figure, for `plt.show()` or a notebook."""
        return plt.figure(self.figure())
