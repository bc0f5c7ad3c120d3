"""Times greenwise's features through each interface, beside the fastest peer that is installed.

Each module of `cases/` has a function `cases(bench: Bench) -> Iterator[Case]`. Listing them does no work: a
case's `own` and `peers` do it when they are called, in a new process, through `Bench.measure` or
`Bench.worker`. `workers/` holds the scripts that such a process runs, under this Python or a peer's.
"""
