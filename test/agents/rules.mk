# The real agents against a mock model: too slow and too large for `make test`.
# Included by test/rules.mk.

SHELL_FILES += test/agents/run

# $KOLU_AGENTS_PREFIX names a folder where npm has installed them already.
REAL_AGENTS := $(if $(KOLU_AGENTS_PREFIX),,test/agents/node_modules/.package-lock.json)

# `npm ci` refuses a lock file that lacks the packages of other platforms, as this one may.
# Of all the install scripts, only the two that link a native program into place are run.
test/agents/node_modules/.package-lock.json: test/agents/package-lock.json
	$(call quietly,NPM) cd test/agents && \
		npm install --no-save --no-audit --no-fund --ignore-scripts --loglevel=error && \
		npm rebuild --loglevel=error @anthropic-ai/claude-code opencode-ai

.PHONY: test-agents
test-agents:
	@packaging/deps.sh build test
	@$(SUBMAKE) test-programs $(REAL_AGENTS)
	@PYTHON=$(PYTHON) test/agents/run -q -n 2 test/agents
