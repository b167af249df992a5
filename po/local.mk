# Each po/LANGUAGE.po is built and installed. Only scripts/translations changes po/.
translations = $(wildcard $(srcdir)/po/*.po)
catalogs = $(translations:$(srcdir)/po/%.po=locale/%/LC_MESSAGES/$(PACKAGE).mo)

locale/%/LC_MESSAGES/$(PACKAGE).mo: $(srcdir)/po/%.po
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(MSGFMT) --check --output-file=$@ $<

# The catalogs lie in the build directory as they will below the data directory.
nobase_data_DATA = $(catalogs)
EXTRA_DIST += $(translations) po/kitbox.pot scripts/translations
CLEANFILES += $(catalogs) catalogs
