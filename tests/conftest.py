import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MIRROR = Path(os.environ.get("DMIML_MIRROR", ROOT.parent / "shared" / "mirror")).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_surroundings(tmp_path_factory):
    """Tests never touch the user's cache, and never download from the real address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DMIML_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("DMIML_MIRROR", str(MIRROR))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that holds the mirror. Tests that need it are skipped without it, except in CI."""
    if not (MIRROR / "SHA256SUMS").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("set DMIML_MIRROR to a folder of Mulan's data")
    return MIRROR.parent


@pytest.fixture
def dmiml(tmp_path):
    """Run the command line in a real process, in the test's own folder, and check its exit status."""

    def run(*arguments, status=0, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "dmiml", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
