# The checks that are too slow for `make test`.

SHELL_FILES += test/deploy/user_manager.sh test/deploy/fresh_root.sh

.PHONY: test-packages test-compat
test-packages:
	@packaging/deps.sh build deb packages
	@$(SUBMAKE) $(BUILD)/test/vt_drive
	@$(PYTHON) -m pytest -v -rs --tb=short test/deploy/check_packages.py $(if $(ONLY),-k '$(ONLY)')

# Without REF, it is the release that docs/compatibility.md names, if any.
REF ?= $(shell sed -n 's/^Released commit: `\([0-9a-f]*\)`.*/\1/p' docs/compatibility.md)
test-compat:
	@packaging/deps.sh build test
	@$(SUBMAKE) all $(BUILD)/test/vt_drive
	@KOLU_COMPAT_REF='$(REF)' $(PYTHON) -m pytest -q -rs --tb=short -n 4 test/deploy/check_compat.py
