# The program writes its own pages, from its command table. kitbox.1 stands for all of them.
manualdir = $(mandir)/man1
noinst_DATA = man/man1/kitbox.1
CLEANFILES += man/man1/*.1

man/man1/kitbox.1: kitbox$(EXEEXT)
	$(AM_V_GEN)rm -f $(@D)/*.1 && ./kitbox$(EXEEXT) manual $(@D)

install-manual: man/man1/kitbox.1
	$(MKDIR_P) '$(DESTDIR)$(manualdir)'
	$(INSTALL_DATA) man/man1/*.1 '$(DESTDIR)$(manualdir)'

uninstall-manual: man/man1/kitbox.1
	for page in man/man1/*.1; do rm -f '$(DESTDIR)$(manualdir)'/"$${page##*/}"; done

install-data-local: install-manual
uninstall-local: uninstall-manual
.PHONY: install-manual uninstall-manual
