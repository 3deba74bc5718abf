# The emulator's test tools. Included by test/rules.mk.

XTERM_JS := test/vt/node_modules/.package-lock.json
TEST_TOOLS += $(BUILD)/test/vt_drive $(BUILD)/gen/unicode_table.json $(XTERM_JS)

$(BUILD)/test/vt_drive: $(BUILD)/obj/test/vt/vt_drive.o $(VT_LIBS)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -o $@ $^ $(PACKAGE_LIBS)

$(XTERM_JS): test/vt/package-lock.json
	$(call quietly,NPM) cd test/vt && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error

$(BUILD)/test/parser_bench: $(BUILD)/obj/test/bench/parser_bench.o $(call libs,vt proto)
	@mkdir -p $(@D)
	$(call quietly,LD) $(LINK) -o $@ $^ $(shell pkg-config --libs vterm libtsm)
