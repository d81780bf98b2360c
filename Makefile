PYTHON ?= python3
PEER ?= $(wildcard ../shared/peers/oro_runtime.py)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint bench install constraints

run: $(READY)  ## Compose 90 tasks, run the baseline on them and print the report
	@$(BIN)/errands run

test: $(READY)
	$(BIN)/pytest -n auto --dist worksteal -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)  ## Time reference plays, beside ORO's runtime if PEER names the script that times it
	$(BIN)/python benchmarks/reference_plays.py $(if $(PEER),--peer $(PEER))

install: $(READY)

constraints: $(READY)  ## Pin the newest versions that pyproject.toml allows
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate -o constraints.txt

$(READY): pyproject.toml constraints.txt
	@echo "Building the environment in .venv ..." >&2
	@test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install -q uv; }
	@$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e ".[all]" --group dev
	@# An editable install compiles nothing of ours, and where Python may not write bytecode every start would pay.
	@$(BIN)/python -m compileall -q src
	@touch $@
