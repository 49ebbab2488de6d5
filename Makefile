# Written for GNU make 3.81, which macOS ships.

VENV := .venv
BIN := $(VENV)/bin
JOBS ?= 2
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))'

# On a Mac, python3 is often the system's old one, with a newer Python beside it under a longer name.
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	if $$name $(IS_RECENT) 2>/dev/null; then echo $$name; exit; fi; done; echo python3)

.PHONY: help install prove quick test lint

help:
	@echo 'make install   install mintok into $(VENV); the command is then $(BIN)/mintok'
	@echo 'make prove     install, and prove the best 512-token vocabulary of Pride and Prejudice'
	@echo 'make quick     install, and run the tests that are not marked slow'
	@echo 'make test      install, and run all tests in $(JOBS) processes (JOBS=N changes that)'
	@echo 'make lint      install, and check the style, the layers and the types'

install: $(VENV)/installed

prove: $(VENV)/installed
	$(BIN)/mintok solve pride-and-prejudice --vocab-size 512

# The processes fill the cores, so the threads of NumPy's BLAS would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses $(JOBS) --dist worksteal

quick: $(VENV)/installed-test
	$(PYTEST) -m 'not slow'

test: $(VENV)/installed-test
	$(PYTEST)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

$(VENV)/created:
	@"$(PYTHON)" $(IS_RECENT) 2>/dev/null || { \
	echo "mintok needs Python 3.11 or newer, and $(PYTHON) is $$("$(PYTHON)" --version 2>/dev/null || echo missing)."; \
	echo "Install one from python.org or with Homebrew, or name yours: make $(MAKECMDGOALS) PYTHON=/path/to/python"; \
	exit 1; } >&2
	"$(PYTHON)" -m venv $(VENV)
	@touch $@

# An older wheel is better than a newer source package, which would need a compiler.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary --editable

$(VENV)/installed: pyproject.toml $(VENV)/created
	$(INSTALL) .
	@touch $@

$(VENV)/installed-test: pyproject.toml $(VENV)/created
	$(INSTALL) '.[test]'
	@touch $@ $(VENV)/installed

# mypy reads the types of the optional libraries too.
$(VENV)/installed-lint: pyproject.toml $(VENV)/created
	$(INSTALL) '.[test,lint]'
	@touch $@ $(VENV)/installed-test $(VENV)/installed
