# The real agents against a mock model: too slow and too large for `make test`.
# Included by test/rules.mk.

SHELL_FILES += test/agents/run test/agents/node-folder

# $KOLU_AGENTS_PREFIX names a folder where npm has installed them already.
REAL_AGENTS := $(if $(KOLU_AGENTS_PREFIX),,test/agents/node_modules/.package-lock.json)

.PHONY: agents-node
agents-node:
	@test/agents/node-folder --install >/dev/null

# `npm ci` refuses a lock file that lacks the packages of other platforms, as this one may.
# Of all the install scripts, only the three that link a native program into place are run.
# Grok's also writes a copy and a setting into its home, so it is given one that is then removed.
test/agents/node_modules/.package-lock.json: test/agents/package-lock.json | agents-node
	$(call quietly,NPM) PATH="$$(test/agents/node-folder):$$PATH" && cd test/agents && \
		npm install --no-save --no-audit --no-fund --ignore-scripts --loglevel=error && \
		GROK_HOME="$$PWD/node_modules/.grok" \
			npm rebuild --loglevel=error @anthropic-ai/claude-code opencode-ai @xai-official/grok && \
		rm -rf node_modules/.grok

.PHONY: test-agents
test-agents:
	@packaging/deps.sh build test
	@$(SUBMAKE) test-programs agents-node $(REAL_AGENTS)
	@PYTHON=$(PYTHON) test/agents/run -q -n 2 test/agents
