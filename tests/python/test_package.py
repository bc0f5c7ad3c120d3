import os
import subprocess

import greenwise


def test_the_version_is_the_programs():
    printed = subprocess.check_output([os.environ["GREENWISE"], "--version"], text=True)
    assert printed == f"greenwise {greenwise.__version__}\n"
