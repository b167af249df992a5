#include "backend/microvm/qmp.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json.h"

enum {
	TIMEOUT_S = 60,
	MAX_LINE = 4096,
};

struct Qmp {
	FILE *socket; /* for reading */
	unsigned unanswered;
	bool migrated;
};

Qmp *qmp_new(int fd)
{
	const struct timeval timeout = { TIMEOUT_S };
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
	Qmp *qmp = g_new0(Qmp, 1);
	qmp->socket = fdopen(fd, "r");
	qmp_send(qmp, "qmp_capabilities", NULL, -1);
	return qmp;
}

void qmp_free(Qmp *qmp)
{
	fclose(qmp->socket);
	g_free(qmp);
}

void qmp_send(Qmp *qmp, const char *command, const char *arguments, int fd)
{
	g_autofree char *line = g_strdup_printf("{\"execute\":\"%s\",\"arguments\":%s}", command,
						arguments ? arguments : "{}");
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof fd)];
	} rights = { .header = { CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS } };
	memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
	const struct msghdr message = { .msg_iov = &(struct iovec){ line, strlen(line) },
					.msg_iovlen = 1,
					.msg_control = &rights,
					.msg_controllen = fd < 0 ? 0 : sizeof rights };
	sendmsg(fileno(qmp->socket), &message, MSG_NOSIGNAL);
	qmp->unanswered++;
}

static bool receive(Qmp *qmp, GError **error)
{
	char line[MAX_LINE];
	if (!fgets(line, sizeof line, qmp->socket))
		return error_set(error, ERROR_FAILED, _("QEMU does not answer"));
	g_autoptr(json_t) reply = json_parse(line, error);
	if (!reply)
		return false;

	const char *refusal = json_get_string(json_object_get(reply, "error"), "desc");
	const char *status = json_get_string(json_object_get(reply, "data"), "status");
	if (refusal)
		return error_set(error, ERROR_FAILED, "QEMU: %s", refusal);
	if (g_strcmp0(status, "failed") == 0)
		return error_set(error, ERROR_FAILED, _("QEMU could not move the machine's state"));
	qmp->migrated |= g_strcmp0(status, "completed") == 0;
	qmp->unanswered -= json_object_get(reply, "return") != NULL;
	return true;
}

bool qmp_wait(Qmp *qmp, GError **error)
{
	while (qmp->unanswered > 0)
		if (!receive(qmp, error))
			return false;
	return true;
}

bool qmp_wait_migration(Qmp *qmp, GError **error)
{
	while (!qmp->migrated)
		if (!receive(qmp, error))
			return false;
	return qmp_wait(qmp, error);
}
