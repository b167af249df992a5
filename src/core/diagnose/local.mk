libkitbox_a_SOURCES += src/core/diagnose/diagnose.c src/core/diagnose/diagnose.h
