# The width table, from utf8proc. Included by GNUmakefile.

GENERATED += $(BUILD)/gen/unicode_table.h

$(BUILD)/gen/unicode_gen: kaval/vt/gen/unicode_gen.c kaval/vt/unicode_class.h
	@mkdir -p $(@D)
	$(call quietly,CC) $(CC) -std=gnu17 -I. $(WARNINGS) -O1 -o $@ $< \
		$(shell pkg-config --cflags --libs libutf8proc)

$(BUILD)/gen/unicode_table.h: $(BUILD)/gen/unicode_gen
	$(call quietly,GEN) $< c >$@

# The same table for xterm.js.
$(BUILD)/gen/unicode_table.json: $(BUILD)/gen/unicode_gen
	$(call quietly,GEN) $< json >$@
