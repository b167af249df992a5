# `kitbox completion` prints these, and each shell has a copy where it looks by itself.
completionsdir = $(pkgdatadir)/completions
dist_completions_DATA = completions/kitbox.bash completions/kitbox.fish completions/kitbox.zsh

bashcompletiondir = $(datadir)/bash-completion/completions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = shells/kitbox
fishcompletion_DATA = completions/kitbox.fish
zshcompletion_DATA = shells/_kitbox
CLEANFILES += shells/kitbox shells/_kitbox

shells/kitbox: $(srcdir)/completions/kitbox.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $< >$@

shells/_kitbox: $(srcdir)/completions/kitbox.zsh
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $< >$@
