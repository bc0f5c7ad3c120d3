"""CityFlow's Python API on greenwise's simulator: `import greenwise.cityflow as cityflow`."""

from greenwise._core import Archive, Engine
from greenwise._core import version as __version__

__all__ = ["Archive", "Engine", "__version__"]
