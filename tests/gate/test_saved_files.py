"""gate.json and the set-up file, as editors and scripts save them, and damaged."""

import json
import sys
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import scg
from scg.gate.file import read_gate, read_setup
from scg.models import default_setup
from scg.strategies.settings import strategy_with

STORED = Path(__file__).parent / "stored"
TEXT = (STORED / "gate-1.json").read_text()
GATE, SETUP = json.loads(TEXT), json.loads((STORED / "setup-1.json").read_text("utf-8"))
READERS = pytest.mark.parametrize(("read", "value"), [(read_gate, GATE), (read_setup, SETUP)])


@pytest.fixture
def save(tmp_path):
    def saved(content, encoding="utf-8"):
        path = tmp_path / "é? #1" / "gate.json"
        path.parent.mkdir(exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_bytes(text.encode(encoding))
        return path

    return saved


def as_jq_writes(text):
    def number(spelled):
        return int(float(spelled)) if float(spelled).is_integer() else float(spelled)

    return json.dumps(json.loads(text, parse_float=number), sort_keys=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings_and_line_ends(save, encoding):
    gate = save(TEXT.replace("\n", "\r\n"), encoding)
    assert read_gate(gate).id == read_gate(gate.parent).id == "d7e710143bca2fa9"
    setup = save((STORED / "setup-1.json").read_text("utf-8").replace("\n", "\r\n"), encoding)
    assert read_setup(setup) == default_setup(
        "openai:m", template="Écris:\n{prompt}", temperature=0.2, top_p=1.0, max_tokens=1024, n=10
    )


def test_numbers_spelled_another_way_keep_the_id(save):
    plain = read_gate(STORED / "gate-1.json")
    ldb = strategy_with("ldb", n=3, budget=None, time_limit=1.0, memory_limit=1024)
    for file in (plain, replace(plain, setup=replace(plain.setup, strategy=ldb))):
        assert read_gate(save(as_jq_writes(msgspec.json.encode(file)))).id == file.id
    assert read_gate(save(json.loads(TEXT, parse_int=float))).id == plain.id


@READERS
def test_keys_in_another_case(save, read, value):
    assert read(save({key.title(): item for key, item in value.items()})) == read(save(value))


@READERS
@pytest.mark.parametrize("version", [2, 2.0, "2"])
def test_a_newer_format_is_named_whatever_its_fields(save, read, value, version):
    for fields in (value, {"certificate": [], "model": {}}):
        with pytest.raises(scg.InputError, match=r"gate\.json has format 2, .* to 1\. Upgrade scg"):
            read(save(fields | {"format": version}))


@READERS
def test_damage_is_named(save, read, value):
    text, deep = json.dumps(value), '{"a":' * 100_000
    for content in ("", text[:-9], text + text, "\0" * 99, "[]", deep, value | {"format": "new"}):
        with pytest.raises(scg.InputError, match=r"gate\.json"):
            read(save(content))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"threshold": None}, "lacks its threshold"),
        ({"threshold": 0.1}, "180 of its scores reach the threshold"),
        ({"threshold": float("nan")}, "NaN"),
        ({"answers_all": True}, "answers_all"),
        ({"risk_bound": 0}, "does not fit"),
    ],
)
def test_a_certificate_that_contradicts_itself_is_refused(save, edit, cause):
    gate = GATE | {"scores": [0.2] * 62 + [0.7] * 118}
    assert read_gate(save(gate)).certificate.certified
    with pytest.raises(scg.InputError, match=cause):
        read_gate(save(gate | {"certificate": GATE["certificate"] | edit}))


@pytest.mark.parametrize(
    ("part", "edit", "cause"),
    [
        ("score", {"name": "Auto"}, "'Auto'"),
        ("score", {"parts": ["taste"]}, "'taste'"),
        ("setup", {"template": "Write."}, "never see"),
    ],
)
def test_a_gate_that_cannot_be_followed_is_refused_before_any_call(save, part, edit, cause):
    with pytest.raises(scg.InputError, match=cause):
        scg.Gate.load(save(GATE | {part: GATE[part] | edit})).check()


def test_a_gate_that_runs_code_warns_on_another_release_of_python(save, caplog):
    """`(3).is_integer()` raises on 3.11 and not on 3.12, so scores do not carry over."""
    scg.Gate.load(save(GATE | {"python": "{}.{}".format(*sys.version_info)})).check()
    likelihood = {"name": "norm", "parts": ["norm"]}
    scg.Gate.load(save(GATE | {"python": "3.10", "score": likelihood})).check()
    assert not caplog.text
    scg.Gate.load(save(GATE | {"python": "3.10"})).check()
    assert caplog.text.count("calibrated on Python 3.10") == 1


def test_a_setting_that_the_gate_could_not_repeat_is_not_dropped_in_silence(save, caplog):
    read_setup(save(SETUP))
    assert not caplog.text
    read_setup(save(SETUP | {"top_k": 40}))
    assert "'top_k'" in caplog.text
