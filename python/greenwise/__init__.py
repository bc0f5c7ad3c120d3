"""Traffic signal control that explains itself."""

from greenwise._core import version as __version__

__all__ = ["__version__"]
