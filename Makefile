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

# One thread each, as OpenMP spins when its threads have to share a core.
pytest: .venv/dev-installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

bench: .venv/bench-installed
	$(BIN)/python -m benchmarks

.venv/base-installed: pyproject.toml
	$(call install,)

.venv/%-installed: pyproject.toml
	$(call install,[$*])
