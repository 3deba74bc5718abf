# The tests in Chromium. Included by test/rules.mk. `make test` runs half of their sizes and hosts.

.PHONY: test-browser
test-browser:
	@packaging/deps.sh build test
	@$(SUBMAKE) page-tools
	@$(SUBMAKE) all
	@KOLU_EVERYWHERE=1 node test/browser/run.js $(ONLY)
