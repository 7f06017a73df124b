# Each target makes the virtual environment if it is missing. Only Python 3.11+ is needed.
PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test
PYTEST_ARGS ?= -n auto --dist loadfile

BIN := $(VENV)/bin
INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check

.PHONY: test quick lint demo docs venv

test: $(VENV)/.installed-$(EXTRAS)
	"$(BIN)/python" -m pytest $(PYTEST_ARGS)

quick: $(VENV)/.installed-$(EXTRAS)
	"$(BIN)/python" -m pytest $(PYTEST_ARGS) -m "not slow"

lint: $(VENV)/.installed-lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

demo: $(VENV)/.installed
	"$(BIN)/scg" demo

docs: $(VENV)/.installed
	"$(BIN)/python" tools/cli_reference.py

venv: $(BIN)/pip

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "scg needs Python 3.11 or later; pass PYTHON=python3.11")'
	$(PYTHON) -m venv "$(VENV)"

$(VENV)/.installed: pyproject.toml | venv
	$(INSTALL) -e .
	@touch "$@"

$(VENV)/.installed-%: pyproject.toml | venv
	$(INSTALL) -e ".[$*]"
	@touch "$@"
