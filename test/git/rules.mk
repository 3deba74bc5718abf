# A git that is new enough to make reftable repositories and relative worktrees. Without micromamba,
# or if it fails, the tests that need one are skipped. Included by test/rules.mk.

ifneq ($(shell command -v micromamba),)
TEST_TOOLS += build/newgit/bin/git
endif

build/newgit/bin/git:
	-$(call quietly,CONDA) micromamba create --quiet --yes --prefix $(CURDIR)/build/newgit \
		--channel conda-forge 'git>=2.48'
