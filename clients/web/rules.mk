# kolu-web, with the page inside it. Without Node.js, the rest still builds. Included by GNUmakefile.

PAGE := clients/web/page
PAGE_SOURCES := $(shell find $(PAGE) -name node_modules -prune -o ! -name '.*.sw?' ! -path $(PAGE) -print)
# Every variant has the same page. `make dist` ships it built, so packages need no Node.js.
PAGE_BUILT := build/page/page.msgpack
PAGE_ARCHIVE := $(firstword $(wildcard packaging/page.msgpack) $(PAGE_BUILT))

# The linters and the browser's driver are fetched only by the targets that need them.
PAGE_MODULES := $(PAGE)/node_modules/.for-build
PAGE_TOOLS := $(PAGE)/node_modules/.for-tests
NPM_CI = cd $(PAGE) && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error >/dev/null
$(PAGE_MODULES): $(PAGE)/package-lock.json
	$(call quietly,NPM) $(NPM_CI) --omit=dev && touch node_modules/.for-build
$(PAGE_TOOLS): $(PAGE)/package-lock.json
	$(call quietly,NPM) $(NPM_CI) && touch node_modules/.for-build node_modules/.for-tests

# The page's types for the verbs. tsconfig.json has this path, so the variants share the file.
PAGE_TYPES := build/page/verbs.ts
$(BUILD)/gen/verb_types: $(BUILD)/obj/clients/web/gen/verb_types.o $(call libs,proto)
	$(call quietly,LD) $(LINK) -o $@ $^ $(PACKAGE_LIBS)
$(PAGE_TYPES): $(wildcard clients/web/gen/* proto/verbs/*.h proto/verbs/rows/* proto/wire/message.h) \
		| $(BUILD)/gen/verb_types
	@mkdir -p $(@D)
	$(call quietly,GEN) $(BUILD)/gen/verb_types >$@

# Two runs of `npm ci` at once delete each other's files, and the tools include the modules.
PAGE_INSTALLED := $(if $(filter page-tools lint-page,$(MAKECMDGOALS)),$(PAGE_TOOLS),$(PAGE_MODULES))
$(PAGE_BUILT): $(PAGE_SOURCES) $(PAGE_INSTALLED) $(PAGE_TYPES) | $(BUILD)/gen/unicode_table.json
	$(call quietly,PAGE) node $(PAGE)/build.js $@ $(BUILD)/gen/unicode_table.json

WEB_PACKAGES = $(MSGPACK) libevent_core libevent_extra libevent_openssl openssl liboath libqrencode \
	sqlite3 jansson libpcre2-8 inih
WEB_LIBS = $(shell pkg-config --libs $(WEB_PACKAGES)) -lwslay
$(BUILD)/lib/web.a: $(call objects,clients/web)
$(BUILD)/obj/clients/web/assets.o: $(PAGE_ARCHIVE)
$(BUILD)/obj/clients/web/assets.o $(BUILD)/tidy/clients/web/assets: \
	private SOURCE_FLAGS += -DPAGE_ARCHIVE='"$(PAGE_ARCHIVE)"'
$(BUILD)/bin/kolu-web: $(BUILD)/obj/clients/web/main.o $(BUILD)/obj/clients/cli/commands/web.o \
	$(call libs,web cli proto)
$(BUILD)/bin/kolu-web: private PACKAGE_LIBS = $(WEB_LIBS)

ifneq ($(or $(wildcard packaging/page.msgpack),$(and $(shell command -v node),$(shell command -v npm))),)
PROGRAMS += $(BUILD)/bin/kolu-web
endif

.PHONY: page page-tools lint-page
page: $(PAGE_ARCHIVE)
page-tools: $(PAGE_TOOLS)
lint-page: $(PAGE_TOOLS) $(PAGE_TYPES)
	$(PAGE)/node_modules/.bin/tsc -p $(PAGE)
	$(PAGE)/node_modules/.bin/eslint -c $(PAGE)/eslint.config.js --max-warnings 0 $(PAGE) test/browser test/bench
