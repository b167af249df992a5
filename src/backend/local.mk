channel_sources = \
	src/backend/channel/buffer.c src/backend/channel/buffer.h \
	src/backend/channel/call.c src/backend/channel/call.h \
	src/backend/channel/channel.c src/backend/channel/channel.h \
	src/backend/channel/endpoint.c src/backend/channel/endpoint.h \
	src/backend/channel/layout.h \
	src/backend/channel/loop.c src/backend/channel/loop.h \
	src/backend/channel/notice.h \
	src/backend/channel/protocol.c src/backend/channel/protocol.h \
	src/backend/channel/relay.c \
	src/backend/channel/stream.c src/backend/channel/stream.h \
	src/backend/channel/tree.c src/backend/channel/tree.h

libkitbox_a_SOURCES += $(channel_sources) \
	src/backend/backend.c src/backend/backend.h \
	src/backend/container/checks.c src/backend/container/checks.h \
	src/backend/container/container.c src/backend/container/container.h \
	src/backend/container/engine.c src/backend/container/engine.h \
	src/backend/container/trees.c src/backend/container/trees.h \
	src/backend/microvm/accelerator.c src/backend/microvm/accelerator.h \
	src/backend/microvm/blank.c src/backend/microvm/blank.h \
	src/backend/microvm/confine.c src/backend/microvm/confine.h \
	src/backend/microvm/disk.c src/backend/microvm/disk.h \
	src/backend/microvm/initramfs.c src/backend/microvm/initramfs.h \
	src/backend/microvm/microvm.c src/backend/microvm/microvm.h \
	src/backend/microvm/qemu.c src/backend/microvm/qemu.h \
	src/backend/microvm/qmp.c src/backend/microvm/qmp.h \
	src/backend/microvm/sparse.c src/backend/microvm/sparse.h \
	src/backend/microvm/template.c src/backend/microvm/template.h \
	src/backend/microvm/virtiofs.c src/backend/microvm/virtiofs.h

# Stripped, because every guest keeps it in memory.
pkglibexec_PROGRAMS = kitbox-init
kitbox_init_SOURCES = $(channel_sources) \
	src/backend/guest/account.c src/backend/guest/account.h \
	src/backend/guest/assembly.c src/backend/guest/assembly.h \
	src/backend/guest/balloon.c src/backend/guest/balloon.h \
	src/backend/guest/basics.c src/backend/guest/basics.h \
	src/backend/guest/boot.c src/backend/guest/boot.h \
	src/backend/guest/docker.c src/backend/guest/docker.h \
	src/backend/guest/enclosure.c src/backend/guest/enclosure.h \
	src/backend/guest/exec.c src/backend/guest/exec.h \
	src/backend/guest/export.c src/backend/guest/export.h \
	src/backend/guest/file.c src/backend/guest/file.h \
	src/backend/guest/handback.c src/backend/guest/handback.h \
	src/backend/guest/launch.c src/backend/guest/launch.h \
	src/backend/guest/machine.c src/backend/guest/machine.h \
	src/backend/guest/main.c \
	src/backend/guest/netlink.c src/backend/guest/netlink.h \
	src/backend/guest/network.c src/backend/guest/network.h \
	src/backend/guest/owner.c src/backend/guest/owner.h \
	src/backend/guest/patches.c src/backend/guest/patches.h \
	src/backend/guest/ports.c src/backend/guest/ports.h \
	src/backend/guest/proxy.c src/backend/guest/proxy.h \
	src/backend/guest/refresh.c src/backend/guest/refresh.h \
	src/backend/guest/rehearsal.c src/backend/guest/rehearsal.h \
	src/backend/guest/resolver.c src/backend/guest/resolver.h \
	src/backend/guest/sockets.c src/backend/guest/sockets.h \
	src/backend/guest/standstill.c src/backend/guest/standstill.h \
	src/backend/guest/survey.c src/backend/guest/survey.h \
	src/backend/guest/uplink.c src/backend/guest/uplink.h
kitbox_init_CPPFLAGS = $(COMMON_CPPFLAGS)
kitbox_init_CFLAGS = $(COMMON_CFLAGS)
kitbox_init_LDFLAGS = $(HARDENED_LINK) -static -s
kitbox_init_LDADD =

check_PROGRAMS += tests/unit/channel
