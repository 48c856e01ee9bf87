PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench clean

demo: .venv/.product
	@$(BIN)/ftpl demo --report demo.html

test: .venv/.dev
	$(BIN)/python -m pytest -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m pytest -q bench

clean:
	rm -rf .venv build dist

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.dev: .venv/.product
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@

.venv/.bench: .venv/.dev
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	@touch $@
