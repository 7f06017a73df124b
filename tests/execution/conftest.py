import os
import textwrap

import pytest

from scg.errors import EnvironmentFault
from scg.execution.program import Program, pack
from scg.execution.startup import open_runner
from scg.values.encoding import encode


@pytest.fixture(scope="module", params=["landlock", "bubblewrap", "namespaces"])
def confined(request):
    try:
        return open_runner(request.param)
    except EnvironmentFault as fault:
        if "the control" in str(fault):  # it started, and let something through
            raise
        pytest.skip(f"{request.param} cannot start on {os.uname().release}: {fault}")


@pytest.fixture(scope="session")
def call():
    """Run `body` as the body of `f(x)` on each value, and return the outcomes."""

    def run(runner, body, values=(None,), **options):
        source = "import os, sys\ndef f(x):\n" + textwrap.indent(textwrap.dedent(body), "    ")
        inputs = pack(encode((value,)) for value in values)
        return runner.run(Program(source, "f"), inputs, **options).outcomes

    return run
