# Test programs. Included by GNUmakefile.

# test/unit/NAME_test.c is one cmocka program, and test/fuzz/NAME_fuzz.c one libFuzzer target.
UNIT_TESTS := $(patsubst test/unit/%.c,$(BUILD)/test/%,$(wildcard test/unit/*_test.c))
FUZZERS := $(patsubst test/fuzz/%.c,$(BUILD)/test/%,$(wildcard test/fuzz/*_fuzz.c))

$(BUILD)/lib/support.a: $(call objects,test/support)

# Tests named vt_* link the emulator alone.
VT_LIBS := $(call libs,support vt proto)
ALL_LIBS := $(call libs,support cli padi kaval vt proto) $(BUILD)/gen/build_id.o

.SECONDEXPANSION:
test_libs = $(if $(filter vt_%,$1),$(VT_LIBS),$(ALL_LIBS))

$(BUILD)/test/%_test: $(BUILD)/obj/test/unit/%_test.o $$(call test_libs,$$*_)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -o $@ $^ $(PACKAGE_LIBS) $(shell pkg-config --libs cmocka)

$(BUILD)/test/%_fuzz: $(BUILD)/obj/test/fuzz/%_fuzz.o $$(call test_libs,$$*_)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -fsanitize=fuzzer -o $@ $^ $(PACKAGE_LIBS)

# Programs that the Python tests and the benchmarks drive. Each part adds its own.
TEST_TOOLS :=
-include test/vt/rules.mk

.PHONY: test-programs fuzzers
test-programs: $(PROGRAMS) $(UNIT_TESTS) $(TEST_TOOLS)
fuzzers: $(FUZZERS)
