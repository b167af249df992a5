libkitbox_a_SOURCES += \
	src/core/author/compare.c src/core/author/compare.h \
	src/core/author/starter.c src/core/author/starter.h \
	src/core/author/text_diff.c src/core/author/text_diff.h \
	src/core/author/validate.c src/core/author/validate.h
