libkitbox_a_SOURCES += \
	src/core/agent/acp.c src/core/agent/acp.h \
	src/core/agent/context.c src/core/agent/context.h \
	src/core/agent/sessions.c src/core/agent/sessions.h
libkitbox_a_SOURCES += src/core/agent/skills.c src/core/agent/skills.h
