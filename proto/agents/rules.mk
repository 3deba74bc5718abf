# Each file in builtin/ is compiled into the programs as it is.

BUILTIN_DEFINITIONS := $(sort $(wildcard proto/agents/builtin/*.ini))
GENERATED += $(BUILD)/gen/builtin_definitions.h

# The folder is a prerequisite, as only its time shows that a file has gone.
$(BUILD)/gen/builtin_definitions.h: proto/agents/builtin $(BUILTIN_DEFINITIONS)
	@mkdir -p $(@D)
	@printf '%s\n' $(foreach kind,$(basename $(notdir $(BUILTIN_DEFINITIONS))),\
		'BUILTIN(definition_of_$(subst -,_,$(kind)), "$(kind)")') >$@
