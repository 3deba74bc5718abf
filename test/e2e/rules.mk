# Libraries that the end-to-end tests preload into the real programs. Included by test/rules.mk.

TEST_TOOLS += $(patsubst test/tools/preload/%.c,$(BUILD)/test/%.so,$(wildcard test/tools/preload/*.c))

$(BUILD)/test/%.so: test/tools/preload/%.c GNUmakefile
	@mkdir -p $(@D)
	$(call quietly,CC) $(CC) $(SOURCE_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -ldl
