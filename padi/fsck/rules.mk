# kolu-fsck reads padi's files for `kolu doctor`, so that kolu itself need not link SQLite.

PROGRAMS += $(BUILD)/bin/kolu-fsck
$(BUILD)/bin/kolu-fsck: $(BUILD)/obj/padi/fsck/main.o $(call libs,padi proto)
