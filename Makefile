# Every target sets up what it needs in .venv. PYTHON=/path/to/python chooses the interpreter.

BIN := .venv/bin
PYTHONS := $(or $(PYTHON),python3 python3.14 python3.13 python3.12 python3.11)
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
UV_COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes \
	--custom-compile-command "make lock"

# uv is several times faster, but only pip reads the mirror and certificates in a pip.conf.
install_packages = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --no-deps $(1) \
	|| { echo "uv failed; trying pip"; $(PIP_INSTALL) --no-deps $(1); }

.PHONY: help demo test lint format bench install lock
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-8s %s\n", $$1, $$2 }' Makefile

demo: .venv/product.installed ## Run ozflow against local stand-ins; needs no account
	$(BIN)/ozflow demo

test: .venv/dev.installed ## Run the tests
	$(BIN)/pytest -n 3 --dist loadfile

lint: .venv/dev.installed ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev.installed ## Format the code, and fix what ruff can
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/dev.installed ## Run the benchmarks
	$(BIN)/python -m benchmarks

install: .venv/product.installed ## Install the command as .venv/bin/ozflow; EXTRAS=claude,codex,islo adds those
ifdef EXTRAS
	@$(BIN)/uv pip install --quiet --python $(BIN)/python -c requirements-dev.txt --editable '.[$(EXTRAS)]' \
		|| { echo "uv failed; trying pip"; $(PIP_INSTALL) --editable '.[$(EXTRAS)]'; }
endif

lock: | $(BIN)/uv ## Pin what pyproject.toml asks for; UPGRADE=1 also moves the existing pins
	$(UV_COMPILE) $(if $(UPGRADE),--upgrade) pyproject.toml -o requirements.txt
	$(UV_COMPILE) $(if $(UPGRADE),--upgrade) pyproject.toml --all-extras --group dev -c requirements.txt -o requirements-dev.txt

.venv/pyvenv.cfg:
	@for python in $(PYTHONS); do \
		if "$$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then \
			echo "Creating .venv with $$("$$python" --version)"; \
			"$$python" -m venv .venv && exit 0; \
			rm -f $@; exit 1; \
		fi; \
	done; \
	echo "ozflow needs Python 3.11 or newer, and none of these is: $(PYTHONS)." >&2; \
	echo "Install one, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python3.11" >&2; \
	exit 1

$(BIN)/uv: | .venv/pyvenv.cfg
	@$(PIP_INSTALL) 'uv>=0.7,<1'

.venv/product.installed: requirements.txt pyproject.toml | $(BIN)/uv
	@echo "Installing ozflow into .venv"
	@$(call install_packages,--require-hashes -r requirements.txt)
	@$(call install_packages,--editable .)
	@touch $@

.venv/dev.installed: requirements-dev.txt .venv/product.installed
	@echo "Installing the development tools into .venv"
	@$(call install_packages,--require-hashes -r requirements-dev.txt)
	@touch $@
