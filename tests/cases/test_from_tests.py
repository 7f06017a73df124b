import venv

import pytest

from scg.cases import calls
from scg.cases.from_tests import record
from scg.errors import InputError
from scg.execution.startup import open_runner
from scg.repository import layout
from scg.repository.snapshots import of_folder
from scg.store import Store
from scg.values.objects import Object

pytestmark = pytest.mark.slow

PACKAGE = {
    "src/shop/__init__.py": "from shop.prices import Cart, Item, net",
    "src/shop/prices.py": """
        import dataclasses

        def net(price, rate=0.2, *, clock=None):
            return price / (1 + rate)

        @dataclasses.dataclass
        class Item:
            price: int
            def double(self):
                return 2 * self.price

        class Cart:
            def __init__(self, owner):
                self._items = []
            def add(self, item):
                self._items.append(item)
            def total(self):
                return sum(item.price for item in self._items)
    """,
}


@pytest.fixture
def project(tree):
    return lambda files: of_folder(tree("project", PACKAGE | files))


def prices(found):
    return [case[0].state[0] for case in found["shop.prices:net"]]


def test_calls_become_cases_that_name_nothing_of_the_tests(project, runner):
    tests = """
        import pytest
        from shop import Cart, Item, net

        class Clock: ...
        class MyCart(Cart): ...

        @pytest.fixture(scope="module")
        def cart():
            return MyCart("Ann")

        @pytest.mark.parametrize("price", [12, 24])
        def test_net(price):
            assert net(price, 0.5, clock=Clock()) == "a failure does not matter"

        def test_files(tmp_path):
            (tmp_path / "copy").write_text(open("tests/price.txt").read())
            net(int((tmp_path / "copy").read_text()))

        def test_paths():
            Cart("tests/price.txt"), Cart(__file__ + ".absent")

        def test_add(cart):
            cart.add(Item(3))

        def test_total(cart):
            cart.total(), Item(4).double()
    """
    settings = "[tool.pytest.ini_options]\naddopts = '--flag-of-a-missing-plugin'"
    files = {"tests/test_shop.py": tests, "tests/price.txt": "7", "pyproject.toml": settings}
    found = record(project(files), "", runner)
    assert [case[0].state for case in found["shop.prices:net"]] == [
        {0: 12, "rate": 0.5},
        {0: 24, "rate": 0.5},
        {0: 7},
    ]
    file = Object(calls.FILE, {"name": "price.txt", "text": "7"})
    assert [case[0].state[0] for case in found["shop.prices:Cart.__init__"]] == [file, "Ann"]
    own = {calls.RECEIVER: calls.result(0)}
    assert found["shop.prices:Cart.total"] == [
        (
            calls.call("shop:Cart", {0: "Ann"}),
            calls.call(".add", own | {0: calls.call("shop:Item", {"price": 3})}),
            calls.call(".total", own),
        )
    ]
    made = calls.call("shop:Item", {"price": 4})
    assert found["shop.prices:Item.double"] == [(made, calls.call(".double", own))]
    assert all(name.startswith("shop.prices:") for name in found)


def test_the_run_goes_on_after_a_crash_a_hang_and_a_broken_file(project, runner, caplog):
    tests = """
        import itertools, os
        from shop import net

        def test_1(): net(1)
        def test_crash(): os._exit(3)
        def test_2(): net(2)
        def test_hang(): sum(itertools.repeat(0))
        def test_3(): net(3)
    """
    files = {"test_shop.py": tests, "test_broken.py": "import absent"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scg.cases.from_tests._SECONDS_A_TEST", 0.3)
        assert prices(record(project(files), "", runner)) == [1, 2, 3]
    assert "2 of 5 tests did not finish (test_shop.py::test_crash: exited" in caplog.text
    assert "test_broken.py: ModuleNotFoundError: No module named 'absent'" in caplog.text


def test_the_tests_are_confined(project, runner, tmp_path):
    tests = f"""
        import pytest
        from shop import net

        @pytest.mark.parametrize("path", [{str(tmp_path / "outside")!r}, "inside"])
        def test_write(path):
            with pytest.raises(OSError):
                open(path, "w")
            net(len(path) > 6)
    """
    snapshot = project({"test_shop.py": tests})
    before = layout.files(snapshot)
    assert prices(record(snapshot, "", runner)) == [True, False]
    assert not (tmp_path / "outside").exists() and layout.files(snapshot) == before


def test_arguments_wanted_definitions_and_the_cache(project, runner):
    files = {
        "test_a.py": "import shop\ndef test_a(): shop.Cart(shop.net(1))\ndef test_b(): shop.net(2)",
        "test_b.py": "import shop\ndef test_a(): shop.Cart(print)",
    }
    snapshot, arguments = project(files), "-k 'not test_b or test_b.py'"
    with Store.open() as store:
        found = record(snapshot, arguments, runner, first={"shop.prices:net"}, store=store)
        assert prices(found) == [1]
        again = record(snapshot, arguments, runner=None, store=store)
    last = calls.call("shop:Cart", {0: Object(calls.NAME, "builtins:print")})
    assert again["shop.prices:Cart.__init__"][-1] == (last,)


def test_tests_that_there_is_no_time_for_are_counted(project, runner, caplog):
    snapshot = project({"test_a.py": "import shop\nshop.net(1)\ndef test_a(): shop.net(2)"})
    assert prices(record(snapshot, "", runner, seconds=0.001)) == [1]
    assert "no time for 1 of 1 tests" in caplog.text


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, "", "`pytest` found no tests"),
        ({}, "-k 'a", "No closing quotation"),
        ({}, "tets", "not found: tets"),
        ({}, "--bogus", "unrecognized arguments: --bogus"),
        ({"conftest.py": "import absent"}, "", "No module named 'absent'.*--python"),
    ],
)
def test_errors_name_the_cause(project, runner, files, arguments, message):
    with pytest.raises(InputError, match=message):
        record(project(files), arguments, runner)


def test_an_interpreter_without_pytest(project, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    with pytest.raises(InputError, match=r"needs pytest, which .*bare/bin/python lacks"):
        record(project({}), "", open_runner(python=tmp_path / "bare"))
