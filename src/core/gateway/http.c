#include "core/gateway/http.h"

#include <glib.h>
#include <string.h>

enum {
	MAX_CONNECTION_OPTIONS = 16,
	MAX_LENGTH_DIGITS = 18,
};

/* Functions here that return a string return what is wrong, or NULL. */

typedef struct {
	HttpHead *head;
	Slice options[MAX_CONNECTION_OPTIONS]; /* of the Connection fields */
	size_t option_count;
	bool offers_websocket;
} Parser;

static bool same_word(Slice a, Slice b)
{
	return a.size == b.size && g_ascii_strncasecmp(a.data, b.data, a.size) == 0;
}

bool slice_is_word(Slice slice, const char *word)
{
	return same_word(slice, slice_from(word));
}

#define WORD(text)                                                                                 \
	{                                                                                          \
		text, sizeof(text) - 1                                                             \
	}
#define is_word(slice, text) same_word(slice, (Slice)WORD(text))

static bool is_token(Slice text)
{
	for (size_t i = 0; i < text.size; i++) {
		const char c = text.data[i];
		if (!g_ascii_isalnum(c) && c != '-' && (!c || !strchr("!#$%&'*+.^_`|~", c)))
			return false;
	}
	return text.size > 0;
}

bool http_is_text(Slice text)
{
	for (size_t i = 0; i < text.size; i++)
		if (g_ascii_iscntrl(text.data[i]) && text.data[i] != '\t')
			return false;
	return true;
}

static Slice skip(Slice text, size_t count)
{
	return (Slice){ text.data + count, text.size - count };
}

/* Takes from @text what precedes @separator, or all of it. True if the separator was there. */
static bool cut(Slice *text, char separator, Slice *before)
{
	const char *found = memchr(text->data, separator, text->size);
	*before = (Slice){ text->data, found ? (size_t)(found - text->data) : text->size };
	*text = skip(*text, before->size + (found != NULL));
	return found != NULL;
}

static Slice trim(Slice text)
{
	while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t'))
		text = skip(text, 1);
	while (text.size > 0 &&
	       (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
		text.size--;
	return text;
}

static bool parse_decimal(Slice text, uint64_t *number)
{
	*number = 0;
	if (text.size == 0 || text.size > MAX_LENGTH_DIGITS)
		return false;
	for (size_t i = 0; i < text.size; i++) {
		if (!g_ascii_isdigit(text.data[i]))
			return false;
		*number = *number * 10 + (uint64_t)(text.data[i] - '0');
	}
	return true;
}

static const char *parse_version(HttpHead *head, Slice version)
{
	head->old = slice_is(version, "HTTP/1.0");
	return head->old || slice_is(version, "HTTP/1.1") ? NULL : "it is not HTTP/1.1 or HTTP/1.0";
}

static const char *parse_request_line(HttpHead *head, Slice line)
{
	if (!cut(&line, ' ', &head->method) || !cut(&line, ' ', &head->target) ||
	    !is_token(head->method) || head->method.size > HTTP_MAX_METHOD)
		return "the request line is malformed";
	const Slice target = head->target;
	if (target.size == 0 || !http_is_text(target) || memchr(target.data, '\t', target.size) ||
	    memchr(target.data, '#', target.size))
		return "the request target is malformed";
	return parse_version(head, line);
}

static const char *parse_status_line(HttpHead *head, Slice line)
{
	Slice version;
	Slice code;
	uint64_t status = 0;
	cut(&line, ' ', &version);
	cut(&line, ' ', &code);
	if (code.size != 3 || !parse_decimal(code, &status) || status < 100 || !http_is_text(line))
		return "the status line is malformed";
	head->status = (int)status;
	head->phrase = line;
	return parse_version(head, version);
}

static const char *read_host(Parser *parser, Slice value)
{
	if (parser->head->host.data)
		return "Host is repeated";
	parser->head->host = value;
	return NULL;
}

static const char *read_length(Parser *parser, Slice value)
{
	HttpHead *head = parser->head;
	if (head->has_length)
		return "Content-Length is repeated";
	head->has_length = true;
	return parse_decimal(value, &head->length) ? NULL : "Content-Length is not a number";
}

static const char *read_encoding(Parser *parser, Slice value)
{
	if (parser->head->chunked || !is_word(value, "chunked"))
		return "Transfer-Encoding is not just chunked";
	parser->head->chunked = true;
	return NULL;
}

static const char *read_connection(Parser *parser, Slice value)
{
	while (value.size > 0) {
		Slice option;
		cut(&value, ',', &option);
		if (parser->option_count == MAX_CONNECTION_OPTIONS)
			return "Connection has too many options";
		parser->options[parser->option_count++] = trim(option);
	}
	return NULL;
}

static const char *read_upgrade(Parser *parser, Slice value)
{
	parser->offers_websocket = is_word(value, "websocket");
	return NULL;
}

static const char *read_te(Parser *parser, Slice value)
{
	parser->head->takes_trailers |= is_word(value, "trailers");
	return NULL;
}

/* The fields that concern one hop, and so are never passed on. */
static const struct {
	Slice name;
	const char *(*read)(Parser *parser, Slice value);
} hop_fields[] = {
	{ WORD("host"), read_host },
	{ WORD("content-length"), read_length },
	{ WORD("transfer-encoding"), read_encoding },
	{ WORD("connection"), read_connection },
	{ WORD("proxy-connection"), read_connection },
	{ WORD("upgrade"), read_upgrade },
	{ WORD("keep-alive") },
	{ WORD("te"), read_te },
	{ WORD("proxy-authorization") },
	{ WORD("proxy-authenticate") },
};

static const char *parse_field(Parser *parser, Slice line)
{
	Slice name;
	if (!cut(&line, ':', &name) || !is_token(name))
		return "a field's name is malformed, or its line is folded";
	if (!http_is_text(line))
		return "a field's value has a control character";
	const Slice value = trim(line);

	for (size_t i = 0; i < G_N_ELEMENTS(hop_fields); i++)
		if (same_word(name, hop_fields[i].name))
			return hop_fields[i].read ? hop_fields[i].read(parser, value) : NULL;

	HttpHead *head = parser->head;
	if (head->field_count == HTTP_MAX_FIELDS)
		return "there are more than 256 fields";
	head->fields[head->field_count++] = (HttpField){ name, value };
	return NULL;
}

static bool has_option(const Parser *parser, Slice word)
{
	for (size_t i = 0; i < parser->option_count; i++)
		if (same_word(parser->options[i], word))
			return true;
	return false;
}

static void apply_options(const Parser *parser)
{
	HttpHead *head = parser->head;
	head->keep_alive = !has_option(parser, (Slice)WORD("close")) &&
			   (!head->old || has_option(parser, (Slice)WORD("keep-alive")));
	head->websocket = parser->offers_websocket && has_option(parser, (Slice)WORD("upgrade"));

	size_t kept = 0;
	for (size_t i = 0; i < head->field_count; i++)
		if (!has_option(parser, head->fields[i].name))
			head->fields[kept++] = head->fields[i];
	head->field_count = kept;
}

/* @text is known to be lines that each end in CRLF. */
static Slice take_line(Slice *text)
{
	Slice line;
	cut(text, '\n', &line);
	line.size--;
	return line;
}

static const char *parse_lines(HttpHead *head, HttpHeadKind kind, Slice text)
{
	Parser parser = { .head = head };
	const char *problem = NULL;
	if (kind == HTTP_REQUEST)
		problem = parse_request_line(head, take_line(&text));
	else if (kind == HTTP_RESPONSE)
		problem = parse_status_line(head, take_line(&text));
	while (!problem && text.size > strlen("\r\n"))
		problem = parse_field(&parser, take_line(&text));
	if (problem)
		return problem;

	if (head->chunked && head->has_length)
		return "it has both Transfer-Encoding and Content-Length";
	if (head->chunked && head->old)
		return "HTTP/1.0 has no Transfer-Encoding";
	apply_options(&parser);
	return NULL;
}

/* Sets head->size once the empty line has come. */
static const char *find_end(HttpHead *head, Slice text, size_t *scanned)
{
	const size_t size = MIN(text.size, (size_t)HTTP_MAX_HEAD);
	while (*scanned < size) {
		const char *end = memchr(text.data + *scanned, '\n', size - *scanned);
		*scanned = end ? (size_t)(end + 1 - text.data) : size;
		if (!end)
			break;
		if (*scanned == 1 || end[-1] != '\r')
			return "a line ends in a bare LF";
		if (*scanned == 2 || end[-2] == '\n') {
			head->size = *scanned;
			return NULL;
		}
	}
	return size == HTTP_MAX_HEAD ? "the head is larger than 64 KiB" : NULL;
}

HttpProgress http_parse_head(HttpHead *head, HttpHeadKind kind, const Buffer *input,
			     size_t *scanned)
{
	memset(head, 0, offsetof(HttpHead, fields));
	const Slice text = { buffer_data(input), buffer_size(input) };
	if (text.size == 0)
		return HTTP_MORE;

	/* Another protocol may never send a line end, so it is told by its first byte. */
	if (kind != HTTP_TRAILERS && text.data[0] != '\r' && !is_token((Slice){ text.data, 1 }))
		head->problem = "it is not HTTP";
	else
		head->problem = find_end(head, text, scanned);
	if (!head->problem && head->size == 0)
		return HTTP_MORE;

	*scanned = 0;
	if (!head->problem)
		head->problem = parse_lines(head, kind, (Slice){ text.data, head->size });
	return head->problem ? HTTP_BAD : HTTP_DONE;
}

bool http_split_url(Slice url, bool *secure, Slice *authority, Slice *rest)
{
	Slice scheme;
	if (!cut(&url, ':', &scheme) || url.size < 2 || memcmp(url.data, "//", 2) != 0)
		return false;
	*secure = is_word(scheme, "https");
	if (!*secure && !is_word(scheme, "http"))
		return false;
	url = skip(url, 2);
	size_t size = 0;
	while (size < url.size && url.data[size] != '/' && url.data[size] != '?')
		size++;
	*authority = (Slice){ url.data, size };
	*rest = skip(url, size);
	return true;
}

void http_write_number(Buffer *output, uint64_t number, unsigned base)
{
	char digits[20];
	size_t first = sizeof digits;
	do {
		digits[--first] = "0123456789abcdef"[number % base];
		number /= base;
	} while (number > 0);
	buffer_append(output, digits + first, sizeof digits - first);
}

void http_write_field(Buffer *output, Slice name, Slice value)
{
	const size_t size = name.size + value.size + strlen(": \r\n");
	char *at = mempcpy(buffer_reserve(output, size), name.data, name.size);
	at = mempcpy(mempcpy(at, ": ", 2), value.data, value.size);
	at[0] = '\r';
	at[1] = '\n';
	buffer_commit(output, size);
}

void http_write_fields(Buffer *output, const HttpHead *head)
{
	for (size_t i = 0; i < head->field_count; i++)
		http_write_field(output, head->fields[i].name, head->fields[i].value);
}
