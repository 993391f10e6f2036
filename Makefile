PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lowest bench

demo: .venv/.installed
	$(BIN)/theorycheck check "Vstar - V(greedy(f)) <= eps / (1 - gamma)" \
	    --for "f: Table, eps: Pos" --assume "norm(f - Qstar) <= eps"; test $$? -eq 1

test: .venv/.developer
	$(BIN)/python -m compileall -q theorycheck properties
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

lint: .venv/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lowest: .venv/.developer
	PYTHON=$(BIN)/python .ci/lowest $(BIN)/uv

bench: .venv/.installed
	$(BIN)/pip install --quiet -e ".[bench]"
	$(BIN)/python -m benchmarks

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/.developer: .venv/.installed
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
