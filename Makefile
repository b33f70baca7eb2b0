# ONNX Runtime has no build for a later Python yet.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-cluster test-beside lint benchmark install dev

demo: install
	$(BIN)/pitchpulse demo $(ARGS)

test: dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-cluster: dev
	$(BIN)/pytest -m cluster $(ARGS)

# In a new environment, with the older pandas that databallpy asks for.
test-beside:
	beside=$$(mktemp -d) && trap 'rm -rf "$$beside"' EXIT && $(PYTHON) -m venv "$$beside" \
	&& "$$beside/bin/pip" install --quiet --no-compile --editable . databallpy && "$$beside/bin/pip" check \
	&& "$$beside/bin/python" -P tests/beside.py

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
	@command -v $(PYTHON) >/dev/null || { echo "pitchpulse needs $(PYTHON): install it, or give make PYTHON=its/path"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.serving: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.developing: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[train,benchmark,dev]'
	@touch $@ $(VENV)/.serving
