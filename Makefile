PYTHON ?= python3
# Harbor needs Python 3.12 or later. uv looks for one, but not among pyenv's.
HARBOR_PYTHON ?= $(firstword $(wildcard $(HOME)/.pyenv/versions/3.1[23].*/bin/python) 3.12)
BIN := .venv/bin
READY := .venv/.ready
QUICK := tests/core tests/test_api.py tests/test_imports.py tests/extending/test_mistakes.py tests/cli/test_compare.py \
	tests/kinds/shop/grader tests/bridges/test_gym.py $(addprefix tests/released/test_,stored.py surface.py) \
	$(addprefix tests/runs/test_,compare.py damage.py differences.py external.py journal.py report.py statistics.py)

.PHONY: run test quick lint bench harbor trainers install constraints

run: $(READY)  ## Compose 70 retail tasks, run the baseline on them and print the report
	@$(BIN)/errands run --kind retail

test: $(READY)
	$(BIN)/pytest -n auto --dist worksteal -q

quick: $(READY)  ## The core, the runner, the shop's grader, users' kinds and stored runs, in under a minute
	$(BIN)/pytest -n auto --dist worksteal -q $(QUICK)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)  ## Measure every row of docs/measurements.md, or those that ONLY names
	@$(BIN)/python benchmarks/table.py $(ONLY)

harbor: .venv/harbor/bin/harbor  ## Install Harbor for the tests, in an environment of its own

trainers: .venv/trainers/ready  ## Install OpenEnv and verifiers for the tests, each in an environment of its own

install: $(READY)

constraints: $(READY)  ## Pin the newest versions that pyproject.toml allows
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate -o constraints.txt

.venv/harbor/bin/harbor: | $(READY)
	$(BIN)/uv venv -q --clear --python $(HARBOR_PYTHON) .venv/harbor
	$(BIN)/uv pip install -q --python .venv/harbor/bin/python harbor==0.23.0

.venv/trainers/ready: pyproject.toml | $(READY)
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(@D)/openenv
	$(BIN)/uv pip install -q --python $(@D)/openenv openenv==0.10.0
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(@D)/verifiers
	$(BIN)/uv pip install -q --python $(@D)/verifiers -e . verifiers==0.4.0
	@touch $@

$(READY): pyproject.toml constraints.txt
	@echo "Building the environment in .venv ..." >&2
	@test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install -q uv; }
	@$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e ".[all]" --group dev
	@# An editable install compiles nothing of ours, and where Python may not write bytecode every start would pay.
	@$(BIN)/python -m compileall -q src
	@touch $@
