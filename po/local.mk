# Each po/LANGUAGE.po is built and installed. The template is made from the sources of the build, so
# there is no list to keep, and only `make update-po` writes to the source tree.
translations = $(wildcard $(srcdir)/po/*.po)
catalogs = $(translations:$(srcdir)/po/%.po=locale/%/LC_MESSAGES/$(PACKAGE).mo)

locale/%/LC_MESSAGES/$(PACKAGE).mo: $(srcdir)/po/%.po
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(MSGFMT) --check --output-file=$@ $<

po/$(PACKAGE).pot: $(kitbox_SOURCES) $(libkitbox_a_SOURCES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(XGETTEXT) --language=C --from-code=UTF-8 --keyword=_ \
		--keyword=N_ --add-comments=TRANSLATORS --no-location --package-name=$(PACKAGE) \
		--copyright-holder='The kitbox authors' --output=$@ $^

.PHONY: update-po
update-po: po/$(PACKAGE).pot
	for file in $(translations); do $(MSGMERGE) --update --backup=none $$file $< || exit; done

# The catalogs lie in the build directory as they will below the data directory.
nobase_data_DATA = $(catalogs)
EXTRA_DIST += $(translations)
CLEANFILES += $(catalogs) po/$(PACKAGE).pot
