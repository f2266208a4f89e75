PYTHON ?= python3
BIN := .venv/bin
# `make run` needs only the base install.
install = (test -x $(BIN)/pip || $(PYTHON) -m venv .venv) && $(BIN)/pip install --quiet -e '.$(1)' && touch $@

.PHONY: run demo test lint pytest bench

run: .venv/base-installed
	$(BIN)/kbart reflect "I enjoy drinking with friends, but I hate the hangovers."

demo: .venv/app-installed
	$(BIN)/kbart demo

test: lint pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pytest: .venv/dev-installed
	$(BIN)/pytest

bench: .venv/bench-installed
	$(BIN)/python -m benchmarks

.venv/base-installed: pyproject.toml
	$(call install,)

.venv/%-installed: pyproject.toml
	$(call install,[$*])
