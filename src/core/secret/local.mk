libkitbox_a_SOURCES += \
	src/core/secret/bindings.h \
	src/core/secret/credentials.h \
	src/core/secret/secrets.h \
	src/core/secret/services.h
