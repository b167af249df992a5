#include "core/match/host.h"

#include <stdio.h>
#include <string.h>

enum {
	LABEL_MAX = 63,
	PATTERN_MAX = 1024, /* as typed, which may be in any script */
};

static const char wildcards[] = "*?[";

/* Reads plain decimal digits. */
static bool parse_number(const char *text, unsigned least, unsigned most, unsigned *number)
{
	*number = 0;
	const char *at = text;
	for (; g_ascii_isdigit(*at) && *number <= most; at++)
		*number = *number * 10 + (unsigned)(*at - '0');
	return at > text && !*at && *number >= least && *number <= most;
}

/* Cuts @text at its port, if any, and strips the brackets of an IPv6 address. NULL if malformed. */
static char *split_port(char *text, const char **port)
{
	*port = NULL;
	char *colon = strchr(text, ':');
	char *bracket = text[0] == '[' ? strchr(text, ']') : NULL;
	if (colon && bracket && colon < bracket) {
		*bracket = '\0';
		if (bracket[1] == ':')
			*port = bracket + 2;
		return *port || !bracket[1] ? text + 1 : NULL;
	}
	if (colon && !strchr(colon + 1, ':')) {
		*colon = '\0';
		*port = colon + 1;
	}
	return text;
}

static bool is_name_character(char character)
{
	return g_ascii_isalnum(character) || character == '-' || character == '_';
}

/* Resolvers read a name that ends in a decimal or hexadecimal number as an address. */
static bool ends_in_number(const char *name)
{
	const char *dot = strrchr(name, '.');
	const char *label = dot ? dot + 1 : name;
	if (label[0] == '0' && label[1] == 'x')
		return !label[2 + strspn(label + 2, "0123456789abcdef")];
	return !label[strspn(label, "0123456789")];
}

/* Gives @text its one spelling in @name. Labels may also hold the characters in @extra. */
static bool copy_name(char name[HOST_NAME_SIZE], const char *text, const char *extra)
{
	size_t size = strlen(text);
	if (size > 0 && text[size - 1] == '.')
		size--;
	if (size >= HOST_NAME_SIZE)
		return false;

	size_t label = 0;
	for (size_t i = 0; i < size; i++) {
		const bool dot = text[i] == '.';
		if (dot ? label == 0 : !is_name_character(text[i]) && !strchr(extra, text[i]))
			return false;
		label = dot ? 0 : label + 1;
		if (label > LABEL_MAX)
			return false;
		name[i] = g_ascii_tolower(text[i]);
	}
	name[size] = '\0';
	if (strcmp(name, HOST_LOOPBACK_ALIAS) == 0)
		g_strlcpy(name, HOST_LOCALHOST, HOST_NAME_SIZE);
	return label > 0 && !ends_in_number(name);
}

bool host_parse(Host *host, const char *text, size_t size, uint16_t default_port)
{
	char copy[HOST_TEXT_SIZE];
	if (size >= sizeof copy || memchr(text, '\0', size))
		return false;
	memcpy(copy, text, size);
	copy[size] = '\0';

	const char *port_text = NULL;
	const char *name = split_port(copy, &port_text);
	unsigned port = default_port;
	if (!name || (port_text && !parse_number(port_text, 1, UINT16_MAX, &port)) || port == 0)
		return false;
	/* Without brackets, the end of an IPv6 address could be taken for a port. */
	if (name == copy && strchr(name, ':'))
		return false;

	host->port = (uint16_t)port;
	host->is_address = address_parse(&host->address, name);
	if (!host->is_address)
		return copy_name(host->name, name, "");
	address_format(&host->address, host->name);
	return true;
}

bool host_is_localhost(const Host *host)
{
	return strcmp(host->name, HOST_LOCALHOST) == 0;
}

const char *host_join(const char *name, uint16_t port, char text[HOST_TEXT_SIZE])
{
	snprintf(text, HOST_TEXT_SIZE, strchr(name, ':') ? "[%s]:%u" : "%s:%u", name, port);
	return text;
}

const char *host_format(const Host *host, char text[HOST_TEXT_SIZE])
{
	return host_join(host->name, host->port, text);
}

/* The parsers below return what is wrong, or NULL. */

static const char *parse_range(HostPattern *pattern, char *text, char *slash)
{
	if (slash)
		*slash = '\0';
	if (!address_parse(&pattern->address, text))
		return slash ? _("a rule names a host, with no path") : _("it is no IPv6 address");

	const unsigned offset = strchr(text, ':') ? 0 : ADDRESS_V4_OFFSET;
	unsigned bits = ADDRESS_BITS - offset;
	if (slash && !parse_number(slash + 1, 0, ADDRESS_BITS - offset, &bits))
		return _("a prefix length is at most 32 for IPv4 and 128 for IPv6");
	pattern->kind = PATTERN_RANGE;
	pattern->bits = offset + bits;
	pattern->address = address_mask(&pattern->address, pattern->bits);
	return NULL;
}

static const char *check_glob(const char *name)
{
	if (strstr(g_str_has_prefix(name, "**.") ? name + 2 : name, "**"))
		return _("** can only be the whole first label, as in **.example.com");
	for (const char *at = name; (at = strpbrk(at, "[]!")); at++) {
		const char *members = at + (at[1] == '!' ? 2 : 1);
		const size_t count = strcspn(members, "[]!.*?");
		if (*at != '[' || count == 0 || members[count] != ']')
			return _("a set of characters is written like [a-c] or [!0-9]");
		at = members + count;
	}
	return NULL;
}

static const char *parse_name(HostPattern *pattern, const char *text)
{
	if (!text[strspn(text, "0123456789.*")] && strpbrk(text, "0123456789"))
		return _("addresses are written like 192.0.2.7 or 192.0.2.0/24");
	g_autofree char *ascii = g_utf8_validate(text, -1, NULL) ? g_hostname_to_ascii(text) : NULL;
	if (!ascii || !copy_name(pattern->name, ascii, "*?[]!"))
		return _("a name is letters, digits, - and _, in labels of 1 to 63 between dots");
	pattern->kind = strpbrk(pattern->name, wildcards) ? PATTERN_GLOB : PATTERN_NAME;
	return check_glob(pattern->name);
}

static const char *parse_pattern(HostPattern *pattern, char *text)
{
	if (strstr(text, "://"))
		return _("a rule names a host such as example.com:443, not a URL");
	const char *port_text = NULL;
	char *name = split_port(text, &port_text);
	if (!name)
		return _("only :PORT can follow an address in brackets");
	unsigned port = 0;
	if (port_text && strcmp(port_text, "*") != 0 &&
	    !parse_number(port_text, 1, UINT16_MAX, &port))
		return _("the port must be one number from 1 to 65535, or *");
	pattern->port = (uint16_t)port;

	if (strcmp(name, "*") == 0 || strcmp(name, "**") == 0) {
		pattern->kind = PATTERN_ALL;
		g_strlcpy(pattern->name, "**", sizeof pattern->name);
		return NULL;
	}
	if (strpbrk(name, "/:") || address_parse(&pattern->address, name))
		return parse_range(pattern, name, strchr(name, '/'));
	return parse_name(pattern, name);
}

bool host_pattern_parse(HostPattern *pattern, const char *text, GError **error)
{
	*pattern = (HostPattern){ 0 };
	g_autofree char *copy = g_strndup(text, PATTERN_MAX);
	const char *problem = strlen(text) > PATTERN_MAX ? _("it is too long")
							 : parse_pattern(pattern, g_strstrip(copy));
	return !problem || error_set(error, ERROR_INVALID, _("\"%.300s\" is no host pattern: %s"),
				     text, problem);
}

char *host_pattern_format(const HostPattern *pattern)
{
	char range[HOST_NAME_SIZE];
	const char *name = pattern->name;
	if (pattern->kind == PATTERN_RANGE) {
		name = address_format(&pattern->address, range);
		const unsigned offset = address_is_v4(&pattern->address) ? ADDRESS_V4_OFFSET : 0;
		const size_t size = strlen(range);
		if (pattern->bits < ADDRESS_BITS)
			snprintf(range + size, sizeof range - size, "/%u", pattern->bits - offset);
	}
	char text[HOST_TEXT_SIZE];
	return g_strdup(pattern->port ? host_join(name, pattern->port, text) : name);
}

bool host_pattern_is_private(const HostPattern *pattern)
{
	if (pattern->kind == PATTERN_RANGE)
		return address_is_private(&pattern->address, pattern->bits);
	return pattern->kind == PATTERN_NAME && strcmp(pattern->name, HOST_LOCALHOST) == 0;
}

Host host_pattern_sample(const HostPattern *pattern)
{
	Host host = { .port = pattern->port, .is_address = pattern->kind == PATTERN_RANGE };
	host.address = host.is_address ? pattern->address : address_loopback;
	if (host.is_address)
		address_format(&host.address, host.name);
	else
		g_strlcpy(host.name, pattern->name, sizeof host.name);
	return host;
}
