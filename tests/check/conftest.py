import textwrap

import pytest

import scg


@pytest.fixture
def files(tmp_path):
    def write(old, new):
        for name, source in (("old.py", old), ("new.py", new)):
            (tmp_path / name).write_text(textwrap.dedent(source))
        return tmp_path / "old.py", tmp_path / "new.py"

    return write


@pytest.fixture
def edited(files):
    """Check a source against itself with one edit. Gives the findings by name."""

    def check(source, before="", after="", **options):
        assert before in source
        paths = files(source, source.replace(before, after) if before else source)
        result = scg.check(*paths, **{"workers": 1, "tests": 200, **options})
        return {finding.function: finding for finding in result.functions}

    return check


@pytest.fixture
def folders(tree):
    """Two copies of a tree, of which the second has other texts for some files. None deletes."""

    def write(files, changes):
        new = {name: text for name, text in (files | changes).items() if text is not None}
        return tree("old", files), tree("new", new)

    return write


@pytest.fixture
def compared(folders):
    def check(files, changes, **options):
        result = scg.check(*folders(files, changes), **{"workers": 1, "tests": 200, **options})
        return {finding.function: finding for finding in result.functions}

    return check
