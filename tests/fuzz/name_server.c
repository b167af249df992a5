/* A query to the guest's name server, which is part of its first process. */
#include "backend/guest/resolver.c" // NOLINT(bugprone-suspicious-include): it is not in the library
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < NS_HFIXEDSZ || size > NS_PACKETSZ)
		return 0;
	g_autofree uint8_t *packet = memcpy(g_malloc0(NS_PACKETSZ), data, size);
	g_assert_true(respond(packet, size) <= MIN(size + sizeof(Answer), NS_PACKETSZ));
	return 0;
}
