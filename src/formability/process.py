"""Process-wide settings that each program applies at start-up."""

import io
import os
import sys


def set_single_threaded() -> None:
    """Limit BLAS and OpenMP to one thread: threads would compete with workers and change rounding."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"


def escape_unencodable_output() -> None:
    """Make stdout escape a character that its encoding lacks, as stderr does.

    On Windows, redirected output is in the ANSI code page, which has no `λ`.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
