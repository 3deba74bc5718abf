# The tools and resources that `kolu surface` and `kolu mcp` share. Included by GNUmakefile.

$(BUILD)/lib/cli.a: $(call objects,clients/surface)
