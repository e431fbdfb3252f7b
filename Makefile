# Each target sets up what it needs, in .venv and .tools. Pass flags as: make run ARGS="--port 9000"
PYTHON ?= python3
BIN := .venv/bin
PARALLEL := --numprocesses auto --dist worksteal
PIP := -m pip install --quiet --disable-pip-version-check

# With no bytecode, each process that a test starts would compile the whole package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run example test test-all test-lowest test-tools lint generate pictures bench fuzz record-promptfoo

run: .venv/installed
	@$(BIN)/wsserver serve $(ARGS)

example: .venv/installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" bash docs/example/story.sh

test: test-tools
	$(BIN)/pytest $(PARALLEL) -m "not slow" $(ARGS)

test-all: test-tools
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# One test runs mypy, on a program that uses the model SDKs.
test-tools: .venv/installed-test,lint .tools/mcp1/installed node-tools

# The tests that reach a dependency, with every dependency at its floor. The oldest typer
# imports names that the newest click warns about.
LOWEST_TESTS := $(addprefix tests/,transports client cli db prompt formats sources/test_folder*.py \
	sources/store/test_contract.py production/test_operating.py) \
	$(addprefix --ignore=tests/client/,test_javascript.py test_javascript_replica.py test_workerd.py)
test-lowest: .tools/lowest/installed node-tools
	.tools/lowest/bin/pytest $(PARALLEL) -W "ignore:'click.:DeprecationWarning" $(LOWEST_TESTS) $(ARGS)

lint: .venv/installed-test,lint node-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	tests/node/node_modules/.bin/biome ci --error-on-warnings --config-path .ci web tests/node tests/frameworks tests/differential
	tests/node/node_modules/.bin/tsc --checkJs --project .ci/tsconfig.json

# What it writes is committed, so that `pip install` and `npm pack` need no build.
generate: .venv/installed-test,lint node-tools
	$(BIN)/python -m tests.generate

# The manual's pictures of the playground. It takes Chromium.
pictures: .venv/installed-test,lint
	$(BIN)/python -m tests.web.pictures $(ARGS)

bench: .venv/installed-bench .tools/mcp1/installed .tools/mcp2/installed .tools/langfuse/installed node-tools
	$(BIN)/python -m tests.bench $(ARGS)

fuzz: .venv/installed-fuzz
	$(BIN)/python -m tests.fuzz $(ARGS)

# What it writes is committed, so that the tests need no promptfoo. It takes Node 22.22 or later.
PROMPTFOO_VERSION := 0.126.0
record-promptfoo: .venv/installed-test,lint .tools/promptfoo/installed-$(PROMPTFOO_VERSION)
	$(BIN)/python -m tests.promptfoo.record .tools/promptfoo/node_modules/promptfoo

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python $(PIP) --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python $(PIP) --editable '.[$*]'
	@touch $@

# One pip command with exact pins, so it fails if a test package needs more than a floor.
.tools/lowest/installed: pyproject.toml .ci/floors.py
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python .ci/floors.py >$(@D)/floors.txt
	$(@D)/bin/python $(PIP) --requirement $(@D)/floors.txt --editable '.[test]'
	@touch $@

# mcp 1.x has the WebSocket client and server, and cannot share an environment with 2.x.
.tools/mcp1/installed:
	$(PYTHON) -m venv .tools/mcp1
	.tools/mcp1/bin/python $(PIP) 'mcp[ws]>=1.30,<2' 'uvloop>=0.24,<1' 'httptools>=0.6,<1'
	@touch $@

.tools/mcp2/installed:
	$(PYTHON) -m venv .tools/mcp2
	.tools/mcp2/bin/python $(PIP) 'mcp>=2.4.1,<3' 'uvloop>=0.24,<1' 'httptools>=0.6,<1' 'websockets>=17.4,<17.5'
	@touch $@

.tools/langfuse/installed:
	$(PYTHON) -m venv .tools/langfuse
	.tools/langfuse/bin/python $(PIP) 'langfuse>=5.4,<6'
	@touch $@

.tools/promptfoo/installed-%:
	rm -f $(@D)/installed-*
	npm install --prefix $(@D) --omit=optional --ignore-scripts --no-package-lock --no-audit \
		--no-fund --loglevel=error promptfoo@$*
	@touch $@

# Without npm, the tests that need Node skip.
.PHONY: node-tools
node-tools: $(if $(shell command -v npm),tests/node/node_modules/.installed)

tests/node/node_modules/.installed: tests/node/package.json
	cd tests/node && npm install --no-package-lock --no-audit --no-fund --loglevel=error
	@touch $@
