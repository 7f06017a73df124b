import math
import subprocess
import sys

import pytest

from scg.errors import EnvironmentFault, InputError
from scg.models import default_setup, open_model


@pytest.mark.parametrize("spec", ["gpt-4o", "openai:", "claude:x", ""])
def test_a_bad_spec_lists_the_forms(spec):
    with pytest.raises(InputError, match="openai:NAME"):
        open_model(spec)


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://localhost", "http://localhost:port", "x"])
def test_a_bad_base_url(url):
    with pytest.raises(InputError, match="base URL"):
        open_model("openai:m", base_url=url)


@pytest.mark.parametrize(
    "setting",
    [{"n": 0}, {"max_tokens": 0}, {"temperature": math.nan}, {"top_p": 0}, {"template": "hello"}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting)).replace("_", "-") + " must"):
        default_setup("openai:m", **setting)


@pytest.mark.parametrize(
    ("spec", "module", "extra"),
    [("hf:a/b", "torch", "local"), ("gemini:g", "google.genai", "gemini")],
)
def test_a_missing_extra_names_the_install_command(monkeypatch, spec, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(EnvironmentFault, match=rf'pip install "selective-codegen\[{extra}\]"'):
        open_model(spec)


def test_a_folder_is_recorded_without_the_path_to_the_project_or_home(tmp_path, monkeypatch):
    for folder in ("project/tuned", "models/big"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / "project")
    assert default_setup(f"hf:{tmp_path}/project/tuned/").model == "hf:./tuned"
    assert default_setup("hf:tuned").model == "hf:./tuned"
    assert default_setup(f"hf:{tmp_path}/models/big").model == "hf:~/models/big"
    assert default_setup("hf:org/name").model == "hf:org/name"


def test_back_ends_load_late():
    code = "import sys, scg.models; print({'openai', 'torch', 'google.genai'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
