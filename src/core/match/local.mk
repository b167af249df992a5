libkitbox_a_SOURCES += \
	src/core/match/address.c src/core/match/address.h \
	src/core/match/host.c src/core/match/host.h \
	src/core/match/host_index.c src/core/match/host_index.h \
	src/core/match/method.c src/core/match/method.h \
	src/core/match/parameters.c src/core/match/parameters.h \
	src/core/match/path.c src/core/match/path.h \
	src/core/match/pattern.c src/core/match/pattern.h \
	src/core/match/pattern_syntax.c src/core/match/pattern_syntax.h
check_PROGRAMS += tests/unit/pattern
check_PROGRAMS += tests/unit/host
