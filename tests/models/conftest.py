from contextlib import ExitStack

import pytest

from scg.models import remote
from tests.models.scripted import ScriptedServer


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    monkeypatch.setenv("SCG_CACHE_DIR", str(tmp_path / "cache"))
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "GEMINI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(remote, "FIRST_WAIT", 0.0005)


@pytest.fixture
def serve():
    """Start a scripted server that lasts until the test ends."""
    with ExitStack() as stack:
        yield lambda script: stack.enter_context(ScriptedServer(script))
