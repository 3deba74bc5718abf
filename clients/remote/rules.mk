# Reaching other hosts: both ends, and the bundle that is copied. Included by GNUmakefile.

$(BUILD)/lib/cli.a: $(call objects,clients/remote clients/remote/*)
$(BUILD)/obj/clients/remote/scripts.o: $(wildcard clients/remote/*.sh clients/remote/*/*.sh)
