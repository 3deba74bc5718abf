# The official MCP client, which test/e2e/test_mcp_sdk.py drives. Included by test/rules.mk.

MCP_SDK := test/mcp/node_modules/.package-lock.json
TEST_TOOLS += $(MCP_SDK)

$(MCP_SDK): test/mcp/package-lock.json
	$(call quietly,NPM) cd test/mcp && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error
