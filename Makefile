PYTHON ?= python3
BIN := .venv/bin
TSC := .venv/typescript/node_modules/.bin/tsc

.PHONY: install ladder play test test-slow compile lint lint-scripts

install: .venv/.installed

ladder: .venv/.installed
	$(BIN)/fishpond ladder $(ARGS)

play: .venv/.installed
	$(BIN)/fishpond play $(ARGS)

test: compile
	$(BIN)/pytest -q -n auto --dist worksteal -m 'not slow' $(ARGS)

test-slow: compile
	$(BIN)/pytest -q -n auto --dist worksteal -m slow $(ARGS)

# The tests start thousands of processes, and where Python may write no bytecode each would compile anew.
compile: .venv/.installed-for-tests
	@$(BIN)/python -m compileall -q -x starters/ */fishpond_*

lint: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file .ci/mypy-windows.ini
	$(BIN)/lint-imports --no-logo

lint-scripts: $(TSC)
	$(TSC) --project server/fishpond_server/pages/scripts

$(TSC): | $(BIN)/pip
	npm install --silent --prefix .venv/typescript typescript@5.9

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fishpond needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-for-tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	@touch $@ .venv/.installed
