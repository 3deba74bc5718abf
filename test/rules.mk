# Tests, linters, fuzzers and benchmarks. Included by GNUmakefile.

# test/unit/NAME_test.c is one cmocka program, and test/fuzz/NAME_fuzz.c one libFuzzer target.
UNIT_TESTS := $(patsubst test/unit/%.c,$(BUILD)/test/%,$(wildcard test/unit/*_test.c))
FUZZERS := $(patsubst test/fuzz/%.c,$(BUILD)/test/%,$(wildcard test/fuzz/*_fuzz.c))

$(BUILD)/lib/support.a: $(call objects,test/support)
ifeq ($(VARIANT),asan)
$(BUILD)/bin/kolu: $(BUILD)/obj/test/support/no_leak_check.o
# Loading the sanitizers' shared libraries would be a third of what one command costs.
$(BUILD)/bin/kolu: private LDFLAGS += -static-libasan -static-libubsan -static-libgcc
else ifeq ($(VARIANT),tsan)
$(BUILD)/bin/kolu-screenshot: $(BUILD)/obj/test/support/pango_races.o
endif

# Tests named vt_* link the emulator alone.
VT_LIBS := $(call libs,support vt proto)
ALL_LIBS := $(call libs,support committee cli padi kaval vt proto) $(BUILD)/gen/build_id.o

.SECONDEXPANSION:
test_libs = $(if $(filter vt_%,$1),$(VT_LIBS),$(ALL_LIBS))

$(BUILD)/test/%_test: $(BUILD)/obj/test/unit/%_test.o $$(call test_libs,$$*_)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -o $@ $^ $(PACKAGE_LIBS) $(shell pkg-config --libs cmocka)

$(BUILD)/test/%_fuzz: $(BUILD)/obj/test/fuzz/%_fuzz.o $$(call test_libs,$$*_)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter %.a,$^) $(PACKAGE_LIBS)

$(BUILD)/test/web_fuzz: $(addprefix $(BUILD)/obj/clients/web/,origin.o http.o secret.o login_challenge.o)
$(BUILD)/test/web_fuzz: private PACKAGE_LIBS = $(WEB_LIBS)

# This fuzzer counts the basic blocks of the code that it tests, and the bytes that the C library
# handles for it. That code is built without sanitizers, which the largest screens are too slow for.
COUNTED := $(patsubst %.c,$(BUILD)/obj/counted/%.o,$(call sources,kaval/vt) kaval/scrollback.c \
	proto/screen/row_reader.c proto/screen/style.c proto/lib/utf8.c)
$(BUILD)/obj/counted/%.o: %.c GNUmakefile | $(GENERATED)
	@mkdir -p $(@D)
	$(call quietly,CC) $(CC) $(SOURCE_FLAGS) $(CFLAGS) -fno-builtin-bcmp \
		-fsanitize-coverage=inline-8bit-counters,pc-table,trace-pc -MMD -MP -c -o $@ $<
$(BUILD)/test/vt_slow_fuzz: $(BUILD)/obj/test/fuzz/vt_slow_fuzz.o $(COUNTED) \
		$(call libs,support kaval proto)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -fsanitize=fuzzer -o $@ $^ $(PACKAGE_LIBS) \
		$(patsubst %,-Xlinker --wrap=%,__sanitizer_cov_trace_pc memcpy memmove memset memcmp memchr)

# Programs that the Python tests and the benchmarks drive. Each part adds its own.
TEST_TOOLS := $(patsubst test/tools/%.c,$(BUILD)/test/%,$(wildcard test/tools/*.c))
$(TEST_TOOLS): $(BUILD)/test/%: $(BUILD)/obj/test/tools/%.o $(call libs,proto)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(PACKAGE_LIBS)
$(BUILD)/test/confined: $(BUILD)/obj/clients/committee/confine.o

# kaval, with bugs put into its emulator.
TEST_TOOLS += $(BUILD)/test/buggy_kaval
$(BUILD)/test/buggy_kaval: $(addprefix $(BUILD)/obj/,kaval/main.o test/vt/vt_bugs.o) \
		$(call libs,kaval vt proto) $(BUILD)/gen/build_id.o
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -Wl,--wrap=vt_feed,--wrap=vt_resize -o $@ $^ $(PACKAGE_LIBS)

BENCH_TOOLS := $(BUILD)/test/pty_floor $(BUILD)/test/echo_rtt $(BUILD)/test/flood
$(BENCH_TOOLS): $(BUILD)/test/%: $(BUILD)/obj/test/bench/%.o $(call libs,proto)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -o $@ $^ -lutil

# The interpreter that the system's pytest belongs to, which the first on PATH may not be.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)
FUZZ_SECONDS ?= 60

SHELL_FILES := .ci/run packaging/deps.sh test/changed.sh padi/shell/hook.bash padi/shell/hook.sh
include $(wildcard test/*/rules.mk)

.PHONY: check check-programs test test-programs test-threads fuzz fuzzers format docs bench bench-programs
# The core tests need none of the tools that are fetched with npm or micromamba.
check-programs: $(PROGRAMS) $(UNIT_TESTS) $(filter $(BUILD)/test/%,$(TEST_TOOLS))
test-programs: check-programs $(TEST_TOOLS)
fuzzers: $(FUZZERS)
bench-programs: $(PROGRAMS) $(BENCH_TOOLS) $(BUILD)/test/parser_bench

check:
	@packaging/deps.sh build test
	@$(SUBMAKE) check-programs
	@$(PYTHON) test/run.py $(BUILD) -m core test/unit test/e2e

# run.py makes the asan and fuzz variants itself, while its first suite runs.
test:
	@packaging/deps.sh build test fuzz
	@$(SUBMAKE) page-tools
	@$(SUBMAKE) test-programs
	@$(PYTHON) test/run.py

test-threads:
	@packaging/deps.sh build test
	@$(SUBMAKE) page-tools
	@$(SUBMAKE) VARIANT=tsan test-programs
	@$(PYTHON) test/run.py build/tsan test/e2e 'test/unit/test_unit.py::test_unit[threads_test]'

fuzz:
	@packaging/deps.sh build fuzz
	@$(SUBMAKE) VARIANT=fuzz fuzzers
	@$(PYTHON) test/fuzz/fuzzing.py $(FUZZ_SECONDS) $(ONLY)

bench:
	@packaging/deps.sh build bench
	@$(SUBMAKE) page-tools
	@$(SUBMAKE) bench-programs
	@$(PYTHON) test/bench/bench.py $(ONLY)

C_FILES := $(shell find proto kaval padi clients test -name node_modules -prune -o -name '*.[ch]' -print)

PYTHON_FILES := $(shell find test -name node_modules -prune -o -name '*.py' -print)
# The page's types come from the verb rows.
PAGE_LINT_INPUTS := $(PAGE_SOURCES) $(wildcard test/browser/*.js test/bench/*.js) $(filter proto/verbs/%,$(C_FILES))

# `make lint` checks the files that test/changed.sh prints. With ALL=1, without git, or after a
# change to a linter's settings, it checks every file. What passed before is not checked again.
LINT_SETTINGS := .clang-format .clang-tidy .flake8
CHANGED := $(if $(filter linters,$(MAKECMDGOALS)),$(if $(ALL),%,$(shell test/changed.sh 2>/dev/null || echo %)))
LINTED := $(if $(filter $(LINT_SETTINGS),$(CHANGED)),%,$(CHANGED))
STAMPS := $(BUILD)/lint/$(if $(filter \%,$(LINTED)),all,changed)
stamp_if_linted = $(if $(filter $(LINTED),$2),$(STAMPS)/$1)

.PHONY: lint linters
lint:
	@packaging/deps.sh build test lint
	@$(SUBMAKE) linters

linters: $(call stamp_if_linted,page,$(PAGE_LINT_INPUTS)) $(call stamp_if_linted,format,$(C_FILES)) \
	$(call stamp_if_linted,flake8,$(PYTHON_FILES)) $(call stamp_if_linted,shellcheck,$(SHELL_FILES)) \
	$(patsubst %.c,$(BUILD)/tidy/%,$(filter $(LINTED),$(filter %.c,$(C_FILES))))

$(STAMPS)/page: $(PAGE_LINT_INPUTS) | $(GENERATED)
	@$(MAKE) --no-print-directory lint-page
	@mkdir -p $(@D) && touch $@
$(STAMPS)/format: .clang-format $(filter $(LINTED),$(C_FILES))
	@echo clang-format && clang-format --dry-run --Werror $(filter %.c %.h,$^)
	@mkdir -p $(@D) && touch $@
$(STAMPS)/flake8: .flake8 $(filter $(LINTED),$(PYTHON_FILES))
	@echo flake8 && $(PYTHON) -m flake8 $(filter %.py,$^)
	@mkdir -p $(@D) && touch $@
$(STAMPS)/shellcheck: $(SHELL_FILES)
	@echo shellcheck && shellcheck $^
	@mkdir -p $(@D) && touch $@

# How far the analyzer follows each function. Its own default, 225000, takes three times as long.
TIDY_STEPS ?= 20000

$(BUILD)/tidy/%: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D) && echo clang-tidy $<
	@$(CC) $(SOURCE_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -Xclang -analyzer-config \
		-Xclang max-nodes=$(TIDY_STEPS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format:
	@clang-format -i $(C_FILES)

docs: $(BUILD)/test/wire_reference
	@{ sed '/^<!-- The rest/q' docs/wire.md; $<; } >$(BUILD)/wire.md && cp $(BUILD)/wire.md docs/wire.md
