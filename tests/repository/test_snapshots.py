import json
import os
from hashlib import sha256
from pathlib import Path

import pytest

from scg.errors import InputError
from scg.repository import layout
from scg.repository.snapshots import of_file, of_folder, of_folders, of_git, overlaid


def text(snapshot, file):
    return Path(snapshot.folder, file).read_text()


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        ({"pkg/__init__.py": "", "pkg/tools.py": "", "setup.py": ""}, ["pkg", "pkg.tools"]),
        ({"src/pkg/__init__.py": "", "tests/test_a.py": "", "docs/conf.py": ""}, ["pkg"]),
        (
            {"src/__init__.py": "", "src/a.py": "", "main.py": "import src.a"},
            ["main", "src", "src.a"],
        ),
        ({"src/__init__.py": "", "src/a.py": "", "tests/test_a.py": "import a"}, ["a"]),
        ({"ns/x/__init__.py": "import ns.y", "ns/y/__init__.py": ""}, ["ns.x", "ns.y"]),
        ({"backend/app/__init__.py": "", "backend/app/a.py": "import app"}, ["app", "app.a"]),
        ({"libs/one/pyproject.toml": "", "libs/one/src/one/__init__.py": ""}, ["one"]),
        ({"six.py": "", "bin/tool.py": "", "six-1.0.dist-info/METADATA": ""}, ["six"]),
        (
            {"__init__.py": "", "a.py": "from real.b import c", "b.py": ""},
            ["real", "real.a", "real.b"],
        ),
        ({"build/__init__.py": "", "dist/x.py": "", "build/tests/a.py": ""}, ["build"]),
    ],
)
def test_modules_get_the_names_they_are_imported_by(tree, files, modules):
    assert list(layout.modules(of_folder(tree("project", files)))) == modules


def test_two_copies_of_a_package_get_one_name(tree):
    files = {"__init__.py": "from .a import f", "a.py": ""}
    old, new = of_folders(tree("lib-1.0", files), tree("lib", files))
    assert old == new and list(layout.modules(old)) == ["lib", "lib.a"]


def test_secrets_environments_and_the_outside_are_left_out(tree, git):
    outside = tree("outside", {"key": "secret"})
    left_out = [".env", "prod.env", "env/pyvenv.cfg", "env/a.py", "build/lib/a.py", "pkg/big.log"]
    kept = ["README.md", "pkg/__init__.py", "pkg/_version.py", "pkg/data/a.json"]
    folder = tree("project", dict.fromkeys(kept + left_out, "") | {".gitignore": "*.log\n_v*"})
    git(folder, "init", "-q")
    (folder / "key").symlink_to(outside / "key")
    (folder / "out").symlink_to(outside)
    (folder / "pkg/same").symlink_to("data")
    os.mkfifo(folder / "pipe")
    snapshot = of_folder(folder)
    assert layout.files(snapshot) == [*kept, "pkg/same/a.json"]
    assert not any(path.is_symlink() for path in Path(snapshot.folder).rglob("*"))


def test_a_folder_that_git_ignores_is_read_whole(commit, tree):
    commit({".gitignore": "tmp/"})
    folder = tree("repo/tmp/old", {"pkg/__init__.py": "", "pkg/a.json": ""})
    assert layout.files(of_folder(folder)) == ["pkg/__init__.py", "pkg/a.json"]


def test_a_snapshot_keeps_its_content(tree):
    first = of_folder(tree("project", {"a.py": "x = 1"}))
    second = of_folder(tree("project", {"a.py": "x = 2"}))
    assert first.digest != second.digest and text(first, "a.py") == "x = 1"


@pytest.mark.parametrize(("name", "module"), [("old-v2.py", "old_v2"), ("json.py", "json_")])
def test_a_lone_file_takes_only_what_it_uses(tree, name, module):
    source = "import json, money\nopen('rates.csv')\nopen('.env')"
    files = {name: source, "money.py": "import units", "units/__init__.py": "", "units/a.txt": ""}
    folder = tree("home", files | {"rates.csv": "", ".env": "", "diary.txt": "", "other.py": ""})
    snapshot, found = of_file(folder / name)
    used = {f"{module}.py", "money.py", "rates.csv", "units/__init__.py", "units/a.txt"}
    assert (found, set(layout.files(snapshot))) == (module, used)


def test_a_file_in_a_package_has_its_real_name(tree):
    files = {"pkg/__init__.py": "", "pkg/sub/__init__.py": "", "pkg/sub/a.py": "", "pkg/t.txt": ""}
    snapshot, module = of_file(tree("home", files | {"other.py": ""}) / "pkg/sub/a.py")
    assert (module, layout.files(snapshot)) == ("pkg.sub.a", sorted(files))


def test_a_relative_import_makes_a_folder_a_package(tree):
    files = {"a.py": "from .version import parse", "version.py": ""}
    snapshot, module = of_file(tree("packaging", files) / "a.py")
    assert module == "packaging.a"
    assert list(layout.modules(snapshot)) == ["packaging", "packaging.a", "packaging.version"]


def test_a_revision_against_the_working_tree(commit, tree, git):
    folder = commit({"src/pkg/a.py": "x = 1", ".gitignore": "_version.py"})
    tree("repo", {"src/pkg/a.py": "x = 2", "src/pkg/b.py": "", "src/pkg/_version.py": ""})
    index = (folder / ".git/index").read_bytes()
    old, new = of_git("HEAD", folder / "src/pkg")
    assert (text(old, "src/pkg/a.py"), text(new, "src/pkg/a.py")) == ("x = 1", "x = 2")
    assert list(layout.modules(old)) == ["pkg._version", "pkg.a"]
    assert list(layout.modules(new)) == ["pkg._version", "pkg.a", "pkg.b"]
    assert (folder / ".git/index").read_bytes() == index


def test_before_the_first_commit_everything_is_new(tree, git):
    folder = tree("repo", {"a.py": "x = 1"})
    git(folder, "init", "-q")
    assert [layout.files(each) for each in of_git("HEAD", folder)] == [[], ["a.py"]]


def test_a_submodule_is_read_at_the_commit_that_each_revision_pins(commit, tree, git):
    inner = tree("repo/pkg/vendor", {"lib.py": "x = 1"})
    for arguments in ("init", "-q"), ("add", "-A"), ("commit", "-qm", "first"):
        git(inner, *arguments)
    folder = commit({"pkg/__init__.py": ""})
    tree("repo/pkg/vendor", {"lib.py": "x = 2"})
    git(inner, "commit", "-qam", "second")
    commit({})
    for revisions in "HEAD~1", "HEAD~1..HEAD":
        found = of_git(revisions, folder)
        assert [text(each, "pkg/vendor/lib.py") for each in found] == ["x = 1", "x = 2"]


def test_what_git_converts_on_checkout_is_no_change(commit, tree):
    large = "a large file"
    digest = sha256(large.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 12\n"
    folder = commit({"a.py": "", "rows.csv": "1\n2\n", "model.bin": pointer})
    tree("repo", {"model.bin": large})
    (folder / "rows.csv").write_bytes(b"1\r\n2\r\n")
    old, new = of_git("HEAD", folder)
    assert old == new and text(old, "model.bin") == large
    tree("repo", {"model.bin": "another"})
    assert len(set(of_git("HEAD", folder))) == 2


def test_nothing_in_the_repository_is_written(commit, tree, git, monkeypatch):
    def state():
        return {p: (p.stat().st_mtime_ns, p.stat().st_mode) for p in folder.rglob("*")}

    commit({"a.py": "1", "gone.py": ""})
    folder = commit({"a.py": "2"})
    git(tree("repo", {"a.py": "staged"}), "add", "a.py")
    (tree("repo", {"a.py": "unstaged"}) / "gone.py").unlink()
    before = state()
    monkeypatch.setenv("GIT_DIR", ".git")  # as git sets it for a hook
    _, new = of_git("HEAD~1", folder)
    of_git("HEAD~1...HEAD", folder)
    assert (layout.files(new), text(new, "a.py")) == (["a.py"], "unstaged")
    assert state() == before


def test_a_linked_working_tree(commit, git, tmp_path):
    git(commit({"a.py": "1"}), "worktree", "add", "-q", tmp_path / "linked")
    (tmp_path / "linked/a.py").write_text("2")
    assert [text(each, "a.py") for each in of_git("main", tmp_path / "linked")] == ["1", "2"]


def test_two_and_three_dots(commit, git):
    folder = commit({"a.py": "base"})
    git(folder, "checkout", "-q", "-b", "topic")
    commit({"a.py": "topic"})
    git(folder, "checkout", "-q", "main")
    commit({"a.py": "main"})
    assert [text(each, "a.py") for each in of_git("main..topic", folder)] == ["main", "topic"]
    assert [text(each, "a.py") for each in of_git("main...topic", folder)] == ["base", "topic"]
    assert of_git("HEAD", folder) == (of_folder(folder),) * 2


def test_errors_name_the_cause(commit, git, tmp_path):
    commit({"a.py": "1"})
    folder = commit({"a.py": "2"})
    git(tmp_path, "clone", "-q", "--depth=1", folder.as_uri(), "shallow")
    for revision, where, message in [
        ("HEAD", tmp_path, "not in a git working tree"),
        ("mian", folder, "no revision 'mian'"),
        ("--all", folder, "no revision '--all'"),
        ("HEAD~1", tmp_path / "shallow", "fetch-depth: 0"),
    ]:
        with pytest.raises(InputError, match=message):
            of_git(revision, where)


def test_clearing_the_cache_spares_a_snapshot_in_use(tree, cli, cache):
    used = of_folder(tree("project", {"a.py": "x = 1"}))
    left_over = cache / "snapshots" / ("0" * 64)
    left_over.mkdir()
    (left_over / "b.py").write_text("y = 22")
    os.link(left_over / "b.py", cache / "snapshots" / ("0" * 40))
    assert json.loads(cli("cache", "--json").stdout)["bytes"]["snapshots"] == 11
    assert json.loads(cli("cache", "clear", "--json").stdout)["bytes"]["snapshots"] == 5
    assert text(used, "a.py") == "x = 1" and not left_over.exists()


def test_a_snapshot_outlasts_the_many_that_are_laid_over_it(tree):
    base = of_folder(tree("project", {"m.py": "x = 0\n"}))
    for n in range(150):
        last = overlaid(base, "m", f"x = {n + 1}\n")
    assert Path(last.folder, "m.py").read_text() == "x = 150\n"
    assert len(list(Path(base.folder).parent.glob("?" * 64))) < 100
