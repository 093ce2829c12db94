"""Start-up code of each Python process under `pytest --emulate-windows`."""

import multiprocessing
import warnings

multiprocessing.set_start_method("spawn", force=True)
# The default encoding cannot be set to an ANSI code page here, so relying on it is an error instead.
warnings.filterwarnings("ignore", category=EncodingWarning)
warnings.filterwarnings("error", category=EncodingWarning, module=r"formability\.")
