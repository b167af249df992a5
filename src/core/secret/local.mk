libkitbox_a_SOURCES += \
	src/core/secret/bindings.c src/core/secret/bindings.h \
	src/core/secret/credentials.c src/core/secret/credentials.h \
	src/core/secret/guest.c src/core/secret/guest.h \
	src/core/secret/injection.c src/core/secret/injection.h \
	src/core/secret/injection_oauth.c \
	src/core/secret/injection_registry.c \
	src/core/secret/keyring.c src/core/secret/keyring.h \
	src/core/secret/login.c src/core/secret/login.h \
	src/core/secret/provider.c src/core/secret/provider.h \
	src/core/secret/records.c src/core/secret/records.h \
	src/core/secret/registries.c src/core/secret/registries.h \
	src/core/secret/review.c src/core/secret/review.h \
	src/core/secret/secrets.c src/core/secret/secrets.h \
	src/core/secret/services.c src/core/secret/services.h \
	src/core/secret/supply.c src/core/secret/supply.h \
	src/core/secret/tokens.c src/core/secret/tokens.h \
	src/core/secret/value.c src/core/secret/value.h \
	src/core/secret/vault.c src/core/secret/vault.h \
	src/core/secret/wants.c src/core/secret/wants.h
check_PROGRAMS += tests/unit/secret_file
