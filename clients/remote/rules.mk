# Reaching other hosts through ssh, and the bundle that is copied there. Included by GNUmakefile.

REMOTE_OBJECTS := $(call objects,clients/remote clients/remote/bundle)
$(BUILD)/lib/cli.a: $(REMOTE_OBJECTS)
$(REMOTE_OBJECTS): $(wildcard clients/remote/*.sh clients/remote/bundle/*.sh)
