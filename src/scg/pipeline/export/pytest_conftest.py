"""The options of the exported tests. There is no sandbox: see README.md."""

import os
import sys
from pathlib import Path

import pytest

# So that the copy of the comparison code is found in every import mode.
sys.path.append(str(Path(__file__).parent))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--solution",
        default=os.environ.get("SCG_SOLUTION"),
        help="The Python file, or the folder of files, to test. It runs with no sandbox.",
    )


@pytest.fixture(scope="session")
def solution(request: pytest.FixtureRequest) -> Path:
    given = request.config.getoption("--solution", None) or os.environ.get("SCG_SOLUTION")
    if not given or not os.path.exists(given):
        fact = f"{given} does not exist" if given else "There is nothing to test"
        pytest.exit(f"{fact}. Pass --solution=FILE_OR_FOLDER, or set SCG_SOLUTION.", returncode=4)
    return Path(given).resolve()
