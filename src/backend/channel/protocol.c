#include "backend/channel/protocol.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
	uint32_t type;
	uint32_t size;
} Header;

void message_append(Buffer *buffer, MessageType type, const void *payload, size_t size)
{
	const Header header = { type, (uint32_t)size };
	buffer_append(buffer, &header, sizeof header);
	buffer_append(buffer, payload, size);
}

MessageState message_take(Buffer *buffer, Message *message)
{
	Header header;
	if (buffer_size(buffer) < sizeof header)
		return MESSAGE_PARTIAL;
	memcpy(&header, buffer_data(buffer), sizeof header);
	if (header.size > MESSAGE_MAX_SIZE)
		return MESSAGE_TOO_LARGE;
	if (buffer_size(buffer) < sizeof header + header.size)
		return MESSAGE_PARTIAL;

	*message = (Message){ header.type, header.size, buffer_data(buffer) + sizeof header };
	buffer_consume(buffer, sizeof header + header.size);
	return MESSAGE_WHOLE;
}

void fields_add(Buffer *fields, const char *name, const char *value)
{
	buffer_append(fields, name, strlen(name));
	buffer_append(fields, "=", 1);
	buffer_append(fields, value, strlen(value) + 1);
}

void fields_add_number(Buffer *fields, const char *name, int64_t value)
{
	char text[24];
	snprintf(text, sizeof text, "%" PRId64, value);
	fields_add(fields, name, text);
}

void message_append_fields(Buffer *buffer, MessageType type, Buffer *fields)
{
	message_append(buffer, type, buffer_data(fields), buffer_size(fields));
	buffer_clear(fields);
}

const char *message_next(const Message *message, const char *name, const char *after)
{
	const size_t length = strlen(name);
	const char *end = message->payload + message->size;
	const char *field = after ? after + strlen(after) + 1 : message->payload;

	/* A last field with no NUL is not a field. */
	for (const char *nul; field < end && (nul = memchr(field, 0, (size_t)(end - field)));
	     field = nul + 1)
		if (strncmp(field, name, length) == 0 && field[length] == '=')
			return field + length + 1;
	return NULL;
}

const char *message_field(const Message *message, const char *name)
{
	const char *last = NULL;
	for (const char *value; (value = message_next(message, name, last));)
		last = value;
	return last;
}

int64_t message_number(const Message *message, const char *name, int64_t absent)
{
	const char *value = message_field(message, name);
	return value ? strtoll(value, NULL, 10) : absent;
}
