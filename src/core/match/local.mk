libkitbox_a_SOURCES += \
	src/core/match/address.c src/core/match/address.h \
	src/core/match/host.c src/core/match/host.h \
	src/core/match/host_index.c src/core/match/host_index.h
