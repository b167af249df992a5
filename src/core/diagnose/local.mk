libkitbox_a_SOURCES += src/core/diagnose/diagnose.c src/core/diagnose/diagnose.h
libkitbox_a_SOURCES += src/core/diagnose/sandboxes.c src/core/diagnose/sandboxes.h
libkitbox_a_SOURCES += src/core/diagnose/peers.c src/core/diagnose/peers.h
