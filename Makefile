BIN := .venv/bin
SOURCES := __init__.py api.py estimator.py estimator_inputs.py label_numbers.py analysis cli components core corpus models pipeline runs serving steps studies training workbench
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
LOCK := uv pip compile pyproject.toml --all-extras --no-annotate --no-header --quiet

.PHONY: setup demo workbench test lint lock

setup:
	@scripts/setup.sh

demo: setup
	$(BIN)/python examples/demo.py

workbench: setup
	$(BIN)/python examples/demo.py --workbench

test: setup
	$(PYTEST)

# The root installs as `sana`. mypy and import-linter see that name only through these links.
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	scripts/check-page.sh
	@rm -rf .tools/src && mkdir -p .tools/src/sana
	@cp -rs $(addprefix $(CURDIR)/,$(SOURCES)) .tools/src/sana/
	cd .tools/src && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy sana
	cd .tools/src && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

lock: export PATH := $(PATH):$(CURDIR)/.tools/uv/bin
lock:
	$(LOCK) --python-version 3.10 -o requirements.txt
	$(LOCK) --python-version 3.11 --universal -o requirements-current.txt
