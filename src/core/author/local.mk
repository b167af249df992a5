libkitbox_a_SOURCES += \
	src/core/author/compare.c src/core/author/compare.h \
	src/core/author/migrate.c src/core/author/migrate.h \
	src/core/author/migrate_adapt.c \
	src/core/author/migrate_descriptor.c \
	src/core/author/migrator.h \
	src/core/author/starter.c src/core/author/starter.h \
	src/core/author/suggest.c src/core/author/suggest.h \
	src/core/author/text_diff.c src/core/author/text_diff.h \
	src/core/author/validate.c src/core/author/validate.h

check_PROGRAMS += tests/unit/kit_diff tests/unit/kit_diff_properties tests/unit/kit_lint

libkitbox_a_SOURCES += \
	src/core/author/patch.c src/core/author/patch.h \
	src/core/author/replay.c src/core/author/replay.h \
	src/core/author/report.c src/core/author/report.h \
	src/core/author/trial.c src/core/author/trial.h \
	src/core/author/trial_learn.c \
	src/core/author/trial_test.c
