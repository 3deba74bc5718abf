# `make bundle` writes the archive that --host would copy, for use on another machine.

.PHONY: bundle
bundle:
	@packaging/deps.sh build
	@$(SUBMAKE) all
	@$(BUILD)/bin/kolu relay pack $(BUILD)
