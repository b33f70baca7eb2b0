PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-cluster lint benchmark install dev

demo: install
	$(BIN)/pitchpulse demo $(ARGS)

test: dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-cluster: dev
	$(BIN)/pytest -m cluster $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/pyright --pythonpath $(BIN)/python

benchmark: dev
	$(BIN)/pitchpulse benchmark $(ARGS)

install: $(VENV)/.serving
dev: $(VENV)/.developing

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pitchpulse needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.serving: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.developing: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[train,benchmark,dev]'
	@touch $@ $(VENV)/.serving
