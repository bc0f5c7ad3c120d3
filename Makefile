# make          build build/greenwise
# make python   build the Python package, for PYTHONPATH=build/python
# make install  install the program and the C library under PREFIX, by default /usr/local
# make demo     train and compare controllers on a generated grid
# make test     run the tests; GREENWISE_DATA=FOLDER adds those on real cities
# make models   retrain the shipped models
# make results  rebuild docs/results.md; models/README.md lists the ARGS of these two
# make speed    time every feature beside its peer; docs/speed.md lists the ARGS
# make core-libraries  pack what bench/gpu.sh needs on a machine with no network
BUILD ?= build
PREFIX ?= /usr/local
SANITIZE ?= 0
WERROR ?= 0
WITH_CUDA ?= 1
DEPS := $(CURDIR)/.deps
# So that the program still finds its libraries when the checkout has moved.
CHECKOUT_FROM_BUILD = $(shell realpath -m --relative-to="$(BUILD)" .)

export PATH := $(DEPS)/bin:$(PATH)
ifneq ($(GREENWISE_DATA),)
override GREENWISE_DATA := $(shell cd "$(GREENWISE_DATA)" && pwd || echo "$(GREENWISE_DATA)")
export GREENWISE_DATA
endif

.PHONY: core-libraries all python install demo test models results speed clean configure environment
.NOTPARALLEL:

all: $(BUILD)/greenwise

python: all $(BUILD)/python_package

install: all
	@"$(DEPS)/bin/cmake" --install $(BUILD) --prefix "$(PREFIX:~/%=$(HOME)/%)"

$(BUILD)/%: configure
	@"$(DEPS)/bin/cmake" --build $(BUILD) --target $*

configure: environment
	@"$(DEPS)/bin/cmake" -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER="$(DEPS)/bin/cc" \
		-DCMAKE_PREFIX_PATH="$(DEPS)" -DGW_TESTS=ON -DGW_PYTHON=ON -DPython_EXECUTABLE="$(DEPS)/bin/python" \
		-DCMAKE_BUILD_RPATH='$$ORIGIN/$(CHECKOUT_FROM_BUILD)/.deps/lib;$(DEPS)/lib' \
		-DCMAKE_C_STANDARD_INCLUDE_DIRECTORIES="$(DEPS)/include" \
		-DGW_CUDA=$(WITH_CUDA) -DGW_SANITIZE=$(SANITIZE) -DCMAKE_COMPILE_WARNING_AS_ERROR=$(WERROR)

environment:
	@scripts/create-environment.sh environment.yml "$(DEPS)"
	@scripts/install-sumo.sh "$(DEPS)"

demo: all
	@scripts/demo.sh $(BUILD)

test: $(BUILD)/test_programs
	@"$(DEPS)/bin/python" -m pip install --quiet --root-user-action ignore -r tests/python/requirements.txt
	"$(DEPS)/bin/ctest" --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel 2

CELLS = "$(DEPS)/bin/python" -m bench.results --program $(BUILD)/greenwise --cache $(BUILD)/results

models: all
	@$(CELLS) models $(ARGS)

results: all
	@$(CELLS) page $(ARGS)

speed: $(BUILD)/benchmarks
	@"$(DEPS)/bin/python" -m bench.speed --build $(BUILD) $(ARGS)

core-libraries: all
	@scripts/pack-core-libraries.sh $(BUILD) "$(DEPS)" core-libraries.tar.xz

clean:
	rm -rf $(BUILD)
