#include "core/supervisor/contact.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/socket.h"
#include "base/text.h"

enum {
	READ_SIZE = 16384,
	SEND_TIMEOUT_MS = 20000,
};

static bool gone(GError **error)
{
	return error_set(error, ERROR_NOT_FOUND, _("the sandbox stopped"));
}

bool contact_send(int fd, MessageType type, Buffer *fields, GError **error)
{
	auto_buffer Buffer request = { 0 };
	fields_add_number(fields, "protocol", SUPERVISOR_PROTOCOL);
	message_append_fields(&request, type, fields);

	while (buffer_size(&request) > 0) {
		const ssize_t count =
			send(fd, buffer_data(&request), buffer_size(&request), MSG_NOSIGNAL);
		if (count >= 0)
			buffer_consume(&request, (size_t)count);
		else if (errno != EAGAIN && errno != EINTR)
			return gone(error);
		else if (poll(&(struct pollfd){ fd, POLLOUT }, 1, SEND_TIMEOUT_MS) == 0)
			return error_set(error, ERROR_FAILED, _("the sandbox does not answer"));
	}
	return true;
}

bool contact_fail(const Message *reply, GError **error)
{
	g_autofree char *text = g_strndup(reply->payload, reply->size);
	g_autofree char *clean = text_clean_lines(text);
	return error_set(error, ERROR_FAILED, "%s", clean);
}

static bool receive(int fd, Buffer *replies, Message *reply, int timeout_ms, Job *job,
		    GError **error)
{
	MessageState state = MESSAGE_PARTIAL;
	while ((state = message_take(replies, reply)) == MESSAGE_PARTIAL) {
		if (!job_wait_readable(job, fd, timeout_ms, error))
			return false;
		const ssize_t count = read(fd, buffer_reserve(replies, READ_SIZE), READ_SIZE);
		if (count <= 0)
			return gone(error);
		buffer_commit(replies, (size_t)count);
	}
	return state == MESSAGE_WHOLE ||
	       error_set(error, ERROR_FAILED, _("the sandbox sent an oversized reply"));
}

bool contact_finish(int fd, Buffer *replies, Message *done, int timeout_ms, Job *job,
		    GError **error)
{
	while (receive(fd, replies, done, timeout_ms, job, error)) {
		if (done->type == REPLY_DONE)
			return true;
		if (done->type < REPLY_STEP || done->type > REPLY_WARNING)
			return contact_fail(done, error);
		job_report(job, (JobEvent)(JOB_STEP + done->type - REPLY_STEP), "%.*s",
			   (int)done->size, done->payload);
	}
	return false;
}

bool contact_call(const char *directory, MessageType type, Buffer *fields, Buffer *replies,
		  Message *done, int timeout_ms, GError **error)
{
	auto_fd int fd = socket_connect(directory, SUPERVISOR_SOCKET, error);
	return fd >= 0 && contact_send(fd, type, fields, error) &&
	       contact_finish(fd, replies, done, timeout_ms, NULL, error);
}
