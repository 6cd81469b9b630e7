# Every target sets up its own environment in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-simulations lint bench test-install test-oldest sample-data clean

demo: .venv/.base
	$(BIN)/posebench eval sample_data/ref sample_data/precise.txt

test: .venv/.dev
	$(BIN)/pytest -n auto -m "not simulation"

test-simulations: .venv/.dev
	$(BIN)/pytest -n auto -m simulation

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: test-simulations
	$(BIN)/python -m tests.benchmarks.speed
	$(BIN)/python -m tests.benchmarks.points
	$(BIN)/python -m tests.benchmarks.pose_files
	$(BIN)/python -m tests.benchmarks.leaderboard
	$(BIN)/python -m tests.benchmarks.coverage
	$(BIN)/python -m tests.benchmarks.bundle

test-install: .venv/.dev
	tests/install.sh $(BIN)/python

# The tests, on the lower bound of every dependency.
test-oldest:
	$(PYTHON) -m venv --clear .bench/oldest
	sed -n 's/^ *"\([a-z0-9]*\)>=\([0-9.]*\)",$$/\1==\2/p' pyproject.toml > .bench/oldest/bounds.txt
	.bench/oldest/bin/pip install --quiet --constraint .bench/oldest/bounds.txt --editable ".[report,test]"
	.bench/oldest/bin/pytest -n auto

sample-data: .venv/.dev
	$(BIN)/python -m sample_data.generate
	$(BIN)/posebench compare $(addprefix sample_data/,ref precise.txt rough.txt) --uncertainty --plot docs/accuracy.png

clean:
	rm -rf .venv .bench

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q posebench_cli
	touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[report,test,lint]"
	touch $@
