import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
# The hub's HTTP client overflows now and then on a timeout of years, which some mirrors set.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"


@pytest.fixture
def run(tmp_path):
    """Run the command in a scratch folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "figureground", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, **options)

    return run
