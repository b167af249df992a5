/* An upstream proxy's answers, on a socket pair. The first byte chooses SOCKS, and a login. */
#include "core/gateway/handshake.h"

#include <sys/socket.h>

#include "base/files.h"
#include "fuzz/fuzz.h"

static void note_done(Stream *stream, const char *problem, void *done)
{
	g_assert_true(!stream != !problem);
	stream_close(stream);
	*(bool *)done = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int ends[2];
	if (size < 1 || size > UINT16_MAX ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return 0;
	auto_fd int proxy = ends[1];
	g_assert_true(fd_write_all(proxy, data + 1, size - 1) && shutdown(proxy, SHUT_WR) == 0);

	char word[] = "word";
	char *login = data[0] & 2 ? word : NULL;
	const Detour detour = {
		.socks = data[0] & 1, .user = login, .password = login, .basic = login
	};
	const HandshakePlan plan = { .host = &(Host){ "a.test", 80 },
				     .detour = &detour,
				     .through = true };
	Loop *loop = loop_new();
	bool done = false;
	handshake_start(stream_from_fd(loop, ends[0]), &plan, note_done, &done);
	while (!done)
		loop_turn(loop);
	loop_free(loop);
	return 0;
}
