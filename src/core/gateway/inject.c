#include "core/gateway/inject.h"

#include <string.h>

#define BEARER "Bearer "

static bool is_bearer(const HttpField *field)
{
	return slice_is_word(field->name, "authorization") && field->value.size > strlen(BEARER) &&
	       g_ascii_strncasecmp(field->value.data, BEARER, strlen(BEARER)) == 0;
}

static bool is_sent(const InjectedHeader *header, const HttpHead *head)
{
	for (size_t i = 0; header->yields_to_bearer && i < head->field_count; i++)
		if (is_bearer(&head->fields[i]))
			return false;
	return true;
}

static bool is_replaced(const Injection *injection, const HttpHead *head, Slice name)
{
	LIST_EACH(header, injection->headers)
		if (slice_is_word(name, header->name))
			return is_sent(header, head);
	return false;
}

static bool offers_compression(Slice name)
{
	return slice_is_word(name, "accept-encoding") ||
	       slice_is_word(name, "grpc-accept-encoding") ||
	       slice_is_word(name, "connect-accept-encoding") ||
	       slice_is_word(name, "sec-websocket-extensions");
}

static bool write_checked(Slice name, const char *value, Buffer *output)
{
	http_write_field(output, name, slice_from(value));
	return http_is_text(slice_from(value));
}

bool inject_fields(Injection *injection, const HttpHead *head, Buffer *output, Scrubber **scrubber)
{
	bool sound = true;
	for (size_t i = 0; i < head->field_count; i++) {
		const HttpField *field = &head->fields[i];
		if (is_replaced(injection, head, field->name) || offers_compression(field->name))
			continue;
		const char *swapped =
			injection_swap_header(injection, field->value.data, field->value.size);
		if (!swapped && is_bearer(field))
			swapped = injection_swap_bearer(injection, field->value.data,
							field->value.size);
		if (swapped)
			sound &= write_checked(field->name, swapped, output);
		else
			http_write_field(output, field->name, field->value);
	}
	LIST_EACH(header, injection->headers)
		if (is_sent(header, head))
			sound &= write_checked(slice_from(header->name), header->value, output);

	if (injection->scrubs.count > 0 || injection->token_endpoint) {
		inject_renew_scrubber(injection, scrubber);
		http_write(output, "Accept-Encoding: identity\r\n");
		return sound;
	}
	for (size_t i = 0; i < head->field_count; i++)
		if (offers_compression(head->fields[i].name))
			http_write_field(output, head->fields[i].name, head->fields[i].value);
	return sound;
}

void inject_renew_scrubber(const Injection *injection, Scrubber **scrubber)
{
	g_clear_pointer(scrubber, scrubber_free);
	*scrubber = scrubber_new();
	LIST_EACH(disguise, injection->scrubs)
		scrubber_add(*scrubber, disguise->secret, disguise->placeholder);
}

bool inject_is_encoded(const HttpHead *head)
{
	for (size_t i = 0; i < head->field_count; i++) {
		const HttpField *field = &head->fields[i];
		if ((slice_is_word(field->name, "content-encoding") ||
		     slice_is_word(field->name, "grpc-encoding") ||
		     slice_is_word(field->name, "connect-content-encoding")) &&
		    field->value.size > 0 && !slice_is_word(field->value, "identity"))
			return true;
	}
	return false;
}
