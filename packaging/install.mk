# Installing, and the source and Debian packages. Included by GNUmakefile.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
# kolu finds the other programs beside itself, so all lie here, and BINDIR gets a link.
PROGRAMDIR ?= $(PREFIX)/libexec/kolu
UNITDIR ?= $(PREFIX)/lib/systemd/user
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/kolu
BASH_COMPLETION ?= $(DATADIR)/bash-completion/completions/kolu
ZSH_COMPLETION ?= $(DATADIR)/zsh/site-functions/_kolu
FISH_COMPLETION ?= $(DATADIR)/fish/vendor_completions.d/kolu.fish

UNITS := $(wildcard packaging/systemd/*)
$(BUILD)/obj/clients/cli/setup/unit_files.o: $(UNITS)

SHELL_FILES += packaging/deb.sh packaging/dist.sh

# A path under DESTDIR, as one word of the shell.
word_of = '$(subst ','\'',$1)'
staged = $(call word_of,$(DESTDIR)$1)

.PHONY: install install-programs install-units install-manual uninstall dist deb
install: install-programs install-units install-manual

# By rename, so that a running daemon keeps its old file, and one that starts finds a whole one.
install-programs: all
	install -d $(call staged,$(PROGRAMDIR)) $(call staged,$(BINDIR))
	for program in $(notdir $(PROGRAMS)); do \
		install -m 755 $(BUILD)/bin/$$program $(call staged,$(PROGRAMDIR))/.$$program && \
		mv -f $(call staged,$(PROGRAMDIR))/.$$program $(call staged,$(PROGRAMDIR))/$$program || exit; \
	done
	ln -sfr $(call staged,$(PROGRAMDIR)/kolu) $(call staged,$(BINDIR)/kolu)

UNIT_PROGRAMDIR = $(subst |,\|,$(subst &,\&,$(subst %,%%,$(PROGRAMDIR))))
install-units:
	install -d $(call staged,$(UNITDIR))
	for unit in $(notdir $(UNITS)); do \
		sed $(call word_of,s|/usr/libexec/kolu|$(UNIT_PROGRAMDIR)|) packaging/systemd/$$unit \
			>$(call staged,$(UNITDIR))/$$unit && chmod 644 $(call staged,$(UNITDIR))/$$unit || exit; \
	done

install-manual: man completions
	install -D -m 644 -t $(call staged,$(MANDIR)/man1) $(BUILD)/man/man1/*.1
	install -D -m 644 -t $(call staged,$(DOCDIR)) README.md
	install -D -m 644 -t $(call staged,$(DOCDIR)/docs) docs/*.md docs/*.png
	install -D -m 644 $(BUILD)/completions/kolu.bash $(call staged,$(BASH_COMPLETION))
	install -D -m 644 $(BUILD)/completions/_kolu $(call staged,$(ZSH_COMPLETION))
	install -D -m 644 $(BUILD)/completions/kolu.fish $(call staged,$(FISH_COMPLETION))

uninstall:
	rm -f $(foreach file,$(notdir $(PROGRAMS)),$(call staged,$(PROGRAMDIR)/$(file))) \
		$(foreach file,$(notdir $(UNITS)),$(call staged,$(UNITDIR)/$(file))) \
		$(foreach file,README.md $(wildcard docs/*.md docs/*.png),$(call staged,$(DOCDIR)/$(file))) \
		$(call staged,$(BINDIR)/kolu) $(call staged,$(BASH_COMPLETION)) \
		$(call staged,$(ZSH_COMPLETION)) $(call staged,$(FISH_COMPLETION)) \
		$(foreach file,$(notdir $(PROGRAMS)),$(call staged,$(MANDIR)/man1/$(file).1)) \
		$(call staged,$(MANDIR)/man1)/kolu-*.1
	@rmdir $(call staged,$(PROGRAMDIR)) $(call staged,$(DOCDIR)/docs) $(call staged,$(DOCDIR)) 2>/dev/null; true

dist:
	@packaging/deps.sh build $(if $(filter $(PAGE_BUILT),$(PAGE_ARCHIVE)),page)
	@$(SUBMAKE) page
	@packaging/dist.sh $(VERSION) $(BUILD)/dist $(PAGE_ARCHIVE)

deb: dist
	@packaging/deps.sh build deb
	@packaging/deb.sh $(VERSION) $(BUILD)/dist
