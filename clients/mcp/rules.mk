# The MCP server. Included by GNUmakefile.

PROGRAMS += $(BUILD)/bin/kolu-mcp
$(BUILD)/lib/cli.a: $(call objects,clients/mcp)
$(BUILD)/bin/kolu-mcp: $(BUILD)/obj/clients/mcp/main.o $(BUILD)/obj/clients/cli/commands/mcp.o \
	$(call libs,cli proto)
