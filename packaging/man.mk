# Man pages and shell completions, from the tables of commands and verbs. Included by GNUmakefile.

.PHONY: man completions
man: $(BUILD)/man/man1/kolu.1
completions: $(addprefix $(BUILD)/completions/,kolu.bash _kolu kolu.fish)
check-programs: man completions

$(BUILD)/gen/manual: $(BUILD)/obj/clients/manual/main.o $(call objects,clients/manual) \
		$(COMMANDS) $(call libs,cli proto) $(BUILD)/gen/build_id.o
	$(call quietly,LD) $(LINK) -o $@ $^ $(PACKAGE_LIBS)

# kolu.1 is written last, and so stands for all the pages.
$(BUILD)/man/man1/kolu.1: $(BUILD)/gen/manual
	@rm -rf $(@D) && mkdir -p $(@D)
	$(call quietly,GEN) $< $(@D)

$(BUILD)/obj/clients/cli/commands/completion.o: $(wildcard clients/cli/completion/kolu.*)
SHELL_FILES += clients/cli/completion/kolu.bash

$(BUILD)/completions/kolu.bash: clients/cli/completion/kolu.bash
$(BUILD)/completions/_kolu: clients/cli/completion/kolu.zsh
$(BUILD)/completions/kolu.fish: clients/cli/completion/kolu.fish
$(addprefix $(BUILD)/completions/,kolu.bash _kolu kolu.fish):
	@mkdir -p $(@D)
	$(call quietly,GEN) cp $< $@
