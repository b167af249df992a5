libkitbox_a_SOURCES += \
	src/core/gateway/authority.c src/core/gateway/authority.h \
	src/core/gateway/body.c src/core/gateway/body.h \
	src/core/gateway/connection.c src/core/gateway/connection.h \
	src/core/gateway/detour.c src/core/gateway/detour.h \
	src/core/gateway/dial.c src/core/gateway/dial.h \
	src/core/gateway/egress.c src/core/gateway/egress.h \
	src/core/gateway/exchange.c src/core/gateway/exchange.h \
	src/core/gateway/explain.c src/core/gateway/explain.h \
	src/core/gateway/gateway.c src/core/gateway/gateway.h \
	src/core/gateway/handshake.c src/core/gateway/handshake.h \
	src/core/gateway/hello.c src/core/gateway/hello.h \
	src/core/gateway/http.c src/core/gateway/http.h \
	src/core/gateway/http2.c src/core/gateway/http2.h \
	src/core/gateway/http2_head.c src/core/gateway/http2_head.h \
	src/core/gateway/http2_lane.c \
	src/core/gateway/http2_private.h \
	src/core/gateway/inject.c src/core/gateway/inject.h \
	src/core/gateway/peer.c src/core/gateway/peer.h \
	src/core/gateway/pool.c src/core/gateway/pool.h \
	src/core/gateway/proxy.c src/core/gateway/proxy.h \
	src/core/gateway/request.c \
	src/core/gateway/resolver.c src/core/gateway/resolver.h \
	src/core/gateway/scrub.c src/core/gateway/scrub.h \
	src/core/gateway/tls.c src/core/gateway/tls.h \
	src/core/gateway/trust.c src/core/gateway/trust.h \
	src/core/gateway/tunnel.c \
	src/core/gateway/websocket.c src/core/gateway/websocket.h
check_PROGRAMS += tests/unit/gateway_http tests/unit/gateway_policy tests/unit/http
check_PROGRAMS += tests/unit/gateway_tunnel tests/unit/scrub
