PYTHON ?= python3
BIN := .venv/bin
TORCH := 2.13.0

# Compile llama.cpp's library alone, on every core.
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell getconf _NPROCESSORS_ONLN)
export SKBUILD_CMAKE_DEFINE := LLAVA_BUILD=OFF;CMAKE_PROJECT_llama.cpp_INCLUDE=$(CURDIR)/tools/library-only.cmake

.PHONY: install run test lint

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
# On Linux the default torch brings gigabytes of CUDA, which handrail never uses. Take the CPU
# build from pip's own sources if they have it; otherwise uv knows where its makers publish it.
ifeq ($(shell uname -s),Linux)
	$(BIN)/pip install --quiet "torch==$(TORCH)+cpu" 2>/dev/null || { \
		$(BIN)/pip install --quiet uv && \
		$(BIN)/uv pip install --python $(BIN)/python --torch-backend cpu "torch==$(TORCH)"; }
endif
	$(BIN)/pip install --editable ".[service,postgres,cluster,dev]"
	touch $@

run: install
	$(BIN)/handrail setup
	$(BIN)/handrail serve

# Two workers share the cores, so idle OpenMP threads must not spin.
test: export GOMP_SPINCOUNT = 1000
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
