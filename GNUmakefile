# `make` builds the programs into build/bin and installs nothing.
# `make run`, `make check`, `make test`, `make lint`, `make fuzz` and `make bench` install what they lack.
# docs/contributing.md has the rest.

VERSION := 0.1.0

# A variant is the same tree built another way, in a folder of its own: asan, tsan or fuzz.
VARIANT ?=
BUILD ?= build$(if $(VARIANT),/$(VARIANT))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(if $(CI),-Werror)
# Line numbers (-g1) are all that a sanitizer's report needs.
SANITIZERS := -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
ifeq ($(VARIANT),asan)
# It is optimised like the plain build, which repeats only some of its tests.
# Without PIE, the sanitizers' tables need no relocation each time that a program starts.
VARIANT_FLAGS := $(SANITIZERS) -fno-pie -no-pie
else ifeq ($(VARIANT),tsan)
VARIANT_FLAGS := -O1 -fsanitize=thread -Wno-tsan
else ifeq ($(VARIANT),fuzz)
CC := clang
VARIANT_FLAGS := -O1 $(SANITIZERS) -fsanitize=fuzzer-no-link
endif

# Expanded on use, so that the targets that install these packages work without them.
MSGPACK = $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
PACKAGES = $(MSGPACK) libevent_core libzstd sqlite3 libpcre2-8 jansson libseccomp libgit2 zlib inih libmd
once = $(eval $1 := $2)$($1)
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,$(shell pkg-config --cflags $(PACKAGES)))
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,$(shell pkg-config --libs $(PACKAGES)))

SOURCE_FLAGS = -std=gnu17 -D_GNU_SOURCE -I. -I$(BUILD)/gen $(PACKAGE_CFLAGS) $(WARNINGS) $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(CFLAGS) $(VARIANT_FLAGS)
LINK = $(CC) $(CFLAGS) $(VARIANT_FLAGS) -pthread -Wl,--as-needed $(LDFLAGS)
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
quietly = $(if $(V),,@echo '$1 $@';)

sources = $(sort $(wildcard $(addsuffix /*.c,$1)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/main.c,$(call sources,$1)))

PROGRAMS := $(addprefix $(BUILD)/bin/,kolu padi kaval kaval-keeper)

.PHONY: all run clean
.DELETE_ON_ERROR:
.SECONDARY:
all:

# The same target brings the same shell back. Make's own variables stay out of it.
run:
	@packaging/deps.sh build page
	@$(MAKE) --no-print-directory $(JOBS) all
	@echo 'This shell outlives its window; `make run` brings it back. `exit` ends it.'
	@env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL -u MAKE_TERMOUT -u MAKE_TERMERR \
		$(BUILD)/bin/kolu run || true

clean:
	rm -rf build

# Headers that a rule writes into $(BUILD)/gen. Each part adds its own.
GENERATED :=
-include kaval/vt/rules.mk
-include proto/agents/rules.mk

$(BUILD)/obj/%.o: %.c GNUmakefile | $(GENERATED)
	@mkdir -p $(@D)
	$(call quietly,CC) $(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/obj/padi/shell/install.o: $(wildcard padi/shell/hook.*)

# Each part is an archive, so a program or a test links only the files that it uses.
$(BUILD)/lib/proto.a: $(call objects,proto/*)
$(BUILD)/lib/vt.a: $(call objects,kaval/vt)
$(BUILD)/lib/keeper.a: $(call objects,kaval/keeper)
$(BUILD)/lib/kaval.a: $(call objects,kaval)
$(BUILD)/lib/padi.a: $(call objects,padi/* padi/sensors/*)
$(BUILD)/lib/cli.a: $(call objects,clients/cli clients/cli/* clients/common)
$(BUILD)/lib/%.a:
	@mkdir -p $(@D) && rm -f $@
	$(call quietly,AR) $(AR) qcs $@ $^

libs = $(patsubst %,$(BUILD)/lib/%.a,$1)
# Nothing refers to a command by name, so each is linked as an object (clients/common/command.h).
COMMANDS := $(call objects,clients/cli/commands)
$(BUILD)/bin/kolu: $(BUILD)/obj/clients/cli/main.o $(COMMANDS) $(call libs,cli proto)
$(BUILD)/bin/padi: $(BUILD)/obj/padi/main.o $(call libs,padi proto)
$(BUILD)/bin/kaval: $(BUILD)/obj/kaval/main.o $(call libs,kaval vt proto)
$(BUILD)/bin/kaval-keeper: $(BUILD)/obj/kaval/keeper/main.o $(call libs,keeper proto)
$(BUILD)/bin/kaval-keeper: private PACKAGE_LIBS :=

# Loading its small libraries is a seventh of what one `kolu` command costs, so they are
# linked in where the system has their archives. SHARED=1 is for distributions.
CLIENT_LIBS = $(shell pkg-config --libs $(MSGPACK) libpcre2-8 jansson inih)
CLIENT_ARCHIVES = $(foreach library,$(filter -l%,$(CLIENT_LIBS)),\
	$(shell $(CC) -print-file-name=$(library:-l%=lib%.a)))
$(BUILD)/bin/kolu: private PACKAGE_LIBS = \
	$(if $(SHARED)$(filter-out /%,$(CLIENT_ARCHIVES)),$(CLIENT_LIBS),$(CLIENT_ARCHIVES))

# Each of these adds its program to PROGRAMS, or whatever else it needs.
include $(wildcard clients/*/rules.mk padi/*/rules.mk padi/sensors/*/rules.mk)

all: $(PROGRAMS)
$(PROGRAMS): $(BUILD)/gen/build_id.o
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -o $@ $^ $(PACKAGE_LIBS)

# A build is named by a hash of its sources.
HASHED := GNUmakefile $(sort $(shell find proto kaval padi clients -name node_modules -prune -o \
	-type f ! -name '.*.sw?' -print))
$(BUILD)/gen/build_id.c: $(HASHED)
	@mkdir -p $(@D)
	@printf 'const char build_version[] = "%s", build_id[] = "%.16s";\n' \
		'$(VERSION)' "$$(sha256sum $(HASHED) | sha256sum)" >$@
$(BUILD)/gen/build_id.o: $(BUILD)/gen/build_id.c
	$(call quietly,CC) $(COMPILE) -c -o $@ $<

include test/rules.mk
include $(wildcard packaging/*.mk)

-include $(shell find $(BUILD)/obj $(BUILD)/tidy -name '*.d' 2>/dev/null)
