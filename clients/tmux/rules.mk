# The tmux stand-in. padi links it, as `tmux`, into the PATH of terminals that have --tmux.

PROGRAMS += $(BUILD)/bin/kolu-tmux
$(BUILD)/lib/tmux.a: $(call objects,clients/tmux)
$(BUILD)/bin/kolu-tmux: $(BUILD)/obj/clients/tmux/main.o $(call libs,tmux cli proto)
