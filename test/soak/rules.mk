# `make test` runs one minute of it. Included by test/rules.mk.

SOAK_SECONDS ?= 1200
SOAK_TERMINALS ?= 500
SOAK_SEED ?= 1
SOAK_KILLS ?= 0

.PHONY: soak
soak:
	@packaging/deps.sh build test
	@$(SUBMAKE) test-programs
	@KOLU_SOAK_SECONDS=$(SOAK_SECONDS) KOLU_SOAK_TERMINALS=$(SOAK_TERMINALS) KOLU_SOAK_SEED=$(SOAK_SEED) \
		KOLU_SOAK_KILLS=$(SOAK_KILLS) $(PYTHON) -m pytest -q -s --tb=short test/soak/test_soak.py
