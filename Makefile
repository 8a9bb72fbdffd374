PYTHON ?= python3
# The database that the test suite runs on: sqlite or postgresql.
DATABASE ?= sqlite
# With THOROUGH=1, the tests that take a sample of their cases take a large one.
export NOTIFIER_THOROUGH = $(THOROUGH)

BIN := .venv/bin

.PHONY: demo test quick check lint messages soak bench install clean

demo: .venv/installed
	$(BIN)/notifier demo $(ARGS)

test: .venv/installed-dev
	@$(BIN)/python -m compileall -q notifier migrations tests/support
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal --database $(DATABASE) $(ARGS)

# For the inner loop. ARGS can narrow it further, as in ARGS=tests/digests.
quick:
	$(MAKE) test ARGS="-m 'not slow' -x -q $(ARGS)"

check: lint test

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# Brings the translations up to date with the templates and the code.
LOCALES := notifier/core/language/locales
messages: .venv/installed
	$(BIN)/pybabel -q extract -F pyproject.toml -k translatable -c Translators: --add-location file --no-wrap \
		--project "Pack Notifier" --omit-header -o $(LOCALES)/messages.pot .
	$(BIN)/pybabel -q update -i $(LOCALES)/messages.pot -d $(LOCALES) --no-wrap --no-fuzzy-matching \
		--ignore-obsolete --ignore-pot-creation-date

soak: .venv/installed-dev
	$(BIN)/python -m benchmarks.soak $(ARGS)

bench: .venv/installed-dev
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt django-post_office
	@$(BIN)/python -m compileall -q notifier
	$(BIN)/python -m benchmarks.bench $(ARGS)

install: .venv/installed

clean:
	rm -rf .venv dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch .venv/installed $@
