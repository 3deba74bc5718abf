# kolu-screenshot is the only program that links pango. Without pango, the rest still builds.

$(BUILD)/lib/screenshot.a: $(call objects,clients/screenshot)

ifeq ($(shell pkg-config --exists pangocairo 2>/dev/null && echo yes),yes)
PROGRAMS += $(BUILD)/bin/kolu-screenshot
$(BUILD)/bin/kolu-screenshot: $(BUILD)/obj/clients/screenshot/main.o $(call libs,screenshot cli proto)
$(BUILD)/bin/kolu-screenshot: private PACKAGE_LIBS = $(shell pkg-config --libs $(MSGPACK) pangocairo) -lm
endif

PANGO_CFLAGS = $(call once,PANGO_CFLAGS,$(patsubst -I%,-isystem %,$(shell pkg-config --cflags pangocairo)))
$(BUILD)/obj/clients/screenshot/%.o: private SOURCE_FLAGS += $(PANGO_CFLAGS)
$(BUILD)/tidy/clients/screenshot/%: private SOURCE_FLAGS += $(PANGO_CFLAGS)
