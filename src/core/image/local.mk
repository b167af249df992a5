libkitbox_a_SOURCES += \
	src/core/image/build.h \
	src/core/image/host.c src/core/image/host.h \
	src/core/image/image.c src/core/image/image.h \
	src/core/image/mirror.c src/core/image/mirror.h \
	src/core/image/recipe.c src/core/image/recipe.h

recipes = \
	src/core/image/recipes/common.sh \
	src/core/image/recipes/kernel.sh \
	src/core/image/recipes/shell.sh

# Each recipes/NAME.sh becomes the string recipe_NAME.
nodist_libkitbox_a_SOURCES = src/core/image/recipe-scripts.c
src/core/image/recipe-scripts.c: $(recipes) src/core/image/local.mk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for script in $(filter %.sh,$^); do \
		echo "const char recipe_$$(basename "$$script" .sh)[] = {"; \
		od -An -v -td1 "$$script" | sed 's/[0-9]\+/&,/g'; \
		echo "0 };"; \
	done >$@.new && mv $@.new $@

EXTRA_DIST += $(recipes)
CLEANFILES += src/core/image/recipe-scripts.c

check_PROGRAMS += tests/unit/mirror
