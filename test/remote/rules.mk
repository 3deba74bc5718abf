# `make test` runs test/remote/quick. This runs all of the second pass.

SHELL_FILES += $(wildcard clients/remote/*.sh clients/remote/*/*.sh)

.PHONY: test-remote
test-remote:
	@packaging/deps.sh build test
	@$(SUBMAKE) test-programs
	@$(PYTHON) -m pytest -q -rs -n auto test/remote
