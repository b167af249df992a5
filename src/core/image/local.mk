libkitbox_a_SOURCES += \
	src/core/image/archive.c src/core/image/archive.h \
	src/core/image/build.c src/core/image/build.h \
	src/core/image/build_history.c src/core/image/build_history.h \
	src/core/image/builder.c src/core/image/builder.h \
	src/core/image/collision.c src/core/image/collision.h \
	src/core/image/launch_config.c src/core/image/launch_config.h \
	src/core/image/context.c src/core/image/context.h \
	src/core/image/contract.c src/core/image/contract.h \
	src/core/image/host.c src/core/image/host.h \
	src/core/image/image.c src/core/image/image.h \
	src/core/image/inflater.c src/core/image/inflater.h \
	src/core/image/layer.c src/core/image/layer.h \
	src/core/image/ledger.c src/core/image/ledger.h \
	src/core/image/mirror.c src/core/image/mirror.h \
	src/core/image/mixins.c src/core/image/mixins.h \
	src/core/image/packages.c src/core/image/packages.h \
	src/core/image/packer.c src/core/image/packer.h \
	src/core/image/recipe.c src/core/image/recipe.h \
	src/core/image/rootfs.c src/core/image/rootfs.h \
	src/core/image/shelf.c src/core/image/shelf.h \
	src/core/image/squash.c src/core/image/squash.h \
	src/core/image/stack.c src/core/image/stack.h \
	src/core/image/tar.c src/core/image/tar.h \
	src/core/image/templates.c src/core/image/templates.h \
	src/core/image/tree.c src/core/image/tree.h \
	src/core/image/unpack.c src/core/image/unpack.h \
	src/core/image/usage.c src/core/image/usage.h

recipes = \
	src/core/image/recipes/build.sh \
	src/core/image/recipes/builder.sh \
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
check_PROGRAMS += tests/unit/layers
