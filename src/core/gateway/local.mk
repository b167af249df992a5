libkitbox_a_SOURCES += \
	src/core/gateway/authority.c src/core/gateway/authority.h \
	src/core/gateway/body.c src/core/gateway/body.h \
	src/core/gateway/dial.c src/core/gateway/dial.h \
	src/core/gateway/egress.c src/core/gateway/egress.h \
	src/core/gateway/exchange.c src/core/gateway/exchange.h \
	src/core/gateway/gateway.c src/core/gateway/gateway.h \
	src/core/gateway/http.c src/core/gateway/http.h \
	src/core/gateway/peer.c src/core/gateway/peer.h \
	src/core/gateway/proxy.c src/core/gateway/proxy.h \
	src/core/gateway/resolver.c src/core/gateway/resolver.h \
	src/core/gateway/tls.c src/core/gateway/tls.h
check_PROGRAMS += tests/unit/gateway_http tests/unit/gateway_policy tests/unit/http
