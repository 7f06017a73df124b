import pytest

from scg.datasets.problems import read_problems
from scg.datasets.python_files import read_python
from scg.errors import InputError
from scg.records import Example

SOURCE = '''\
import functools
import time
from dataclasses import dataclass
from datetime import date

WIDTH = 3
SECRET = 4

@dataclass
class Box:
    size: int

def _hidden(): return 1
TABLE = _hidden()

@functools.cache
def grow(box: "Box", day=None):
    """Add WIDTH, in no time, as TABLE says.

    >>> grow(Box(1), date(2020, 1, 2))
    4
    >>> print(grow(Box(2)))
    5
    >>> grow(Box(3))  # doctest: +ELLIPSIS
    [1, ...]
    >>> grow(None)
    Traceback (most recent call last):
    AttributeError
    """
    return box.size + SECRET - _hidden()

def bare(a, b=WIDTH): return SECRET

async def wait():
    """Wait."""
'''
DOCUMENTED = 'def f():\n    """Do it."""\n    return 1\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_file(tmp_path):
    found = read_problems(write(tmp_path, {"m.py": SOURCE}) / "m.py")
    (problem,) = found.problems
    assert list(found.skipped) == ["m.py::wait"]
    assert (problem.task_id, problem.references) == ("m.py::grow", (SOURCE,))
    assert problem.task.preamble == (
        "from dataclasses import dataclass\nfrom datetime import date\nWIDTH = 3\n"
        "@dataclass\nclass Box:\n    size: int\n"
    )
    assert problem.task.prompt.endswith('AttributeError\n    """\n')
    assert problem.task.examples[0] == Example(call="grow(Box(1), date(2020, 1, 2))", expected="4")
    assert problem.tests == (
        "assert grow(Box(1), date(2020, 1, 2)) == 4\nprint(grow(Box(2)))\n"
        "grow(Box(3))  # doctest: +ELLIPSIS\n",
    )


def test_a_body_on_the_docstrings_line_stays_hidden(tmp_path):
    (problem,) = read_problems(write(tmp_path, {"m.py": 'def f(): "é"; return 7'})).problems
    assert problem.task.prompt == 'def f(): "é"\n'


def test_read_python_has_every_function(tmp_path):
    file = read_python(write(tmp_path, {"m.py": SOURCE}) / "m.py")
    assert list(file.functions) == ["_hidden", "grow", "bare", "wait"]
    assert file.functions["bare"].task.prompt == "WIDTH = 3\n\ndef bare(a, b=WIDTH):\n    ...\n"


def test_a_folder(tmp_path):
    names = ["b.py", "a/c.py", ".git/x.py", "env/x.py", "test_b.py", "tests/x.py", "x.txt"]
    write(
        tmp_path, dict.fromkeys(names, DOCUMENTED) | {"env/pyvenv.cfg": "", "old.py": "\nprint 1"}
    )
    found = read_problems(tmp_path)
    assert [problem.task_id for problem in found.problems] == ["b.py::f", "a/c.py::f"]
    assert "line 2: not valid Python" in found.skipped["old.py"]


def test_imported_files_come_along(tmp_path):
    files = {
        "pkg/__init__.py": "from .sub.own import f",
        "pkg/sub/__init__.py": "",
        "pkg/sub/own.py": "import os\nfrom . import near\n" + DOCUMENTED,
        "pkg/sub/near.py": "from pkg.far import X\ndef g():\n    from .own import f",
        "pkg/far.py": "X = 1",
        "pkg/unused.py": "",
    }
    file = read_python(write(tmp_path, files) / "pkg/sub/own.py")
    assert file.package == "pkg.sub"
    assert {module.name: (module.source, module.is_package) for module in file.modules} == {
        "pkg": ("", True),
        "pkg.far": ("X = 1", False),
        "pkg.sub": ("", True),
        "pkg.sub.near": (files["pkg/sub/near.py"], False),
    }


def test_a_file_that_its_neighbour_imports_back_is_skipped(tmp_path):
    files = {"a.py": "import b\n" + DOCUMENTED, "b.py": "import a", "c.py": DOCUMENTED}
    files |= {"late.py": DOCUMENTED + "def g():\n    import d", "d.py": "import late"}
    skipped = read_problems(write(tmp_path, files)).skipped
    assert skipped == {"a.py::f": "its file imports b, which imports that file back"}


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"\ndef f(:", "line 2: not valid"), (b"def f(): 1", "docstring"), (b"\xff\xfa", "UTF-8")],
)
def test_bad_files(tmp_path, data, message):
    (tmp_path / "m.py").write_bytes(data)
    with pytest.raises(InputError, match=rf"m\.py.*{message}"):
        read_problems(tmp_path / "m.py")
