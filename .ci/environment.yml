# The checkers. They are large, so they stay out of the environment that users install.
name: greenwise-checks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang 21.*
  - clang-tools 21.*
  - llvm-openmp
  - ruff
  - mypy
