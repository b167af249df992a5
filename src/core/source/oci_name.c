#include "core/source/oci_name.h"

#include <string.h>

#include "core/match/address.h"
#include "core/source/blob.h"

#define LOWER_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

enum {
	NAME_LIMIT = 255,
	TAG_LIMIT = 128,
};

static bool is_host_name(const char *name)
{
	if (*name != '[')
		return g_ascii_isalnum(*name) && !name[strspn(name, LOWER_DIGITS ".-_")] &&
		       !strstr(name, "..");
	Address address;
	g_autofree char *inner = g_strndup(name + 1, MAX(strlen(name), 2) - 2);
	return g_str_has_suffix(name, "]") && address_parse(&address, inner);
}

char *oci_host_parse(const char *text, GError **error)
{
	g_autofree char *host = g_ascii_strdown(text, -1);
	const char *colon = strrchr(host, ':');
	if (colon && strchr(colon, ']'))
		colon = NULL;
	g_autofree char *name = colon ? g_strndup(host, colon - host) : g_strdup(host);

	if (!is_host_name(name) || strlen(name) > NAME_LIMIT ||
	    (colon && !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, NULL, NULL))) {
		error_set(error, ERROR_INVALID, _("\"%s\" is not HOST or HOST:PORT"), text);
		return NULL;
	}
	if (g_str_equal(host, "index.docker.io") || g_str_equal(host, OCI_DEFAULT_ENDPOINT))
		return g_strdup(OCI_DEFAULT_HOST);
	return g_steal_pointer(&host);
}

static bool is_repository(const char *text)
{
	for (;;) {
		const size_t word = strspn(text, LOWER_DIGITS);
		if (word == 0 || !text[word])
			return word > 0;
		text += word;
		if (*text == '-')
			text += strspn(text, "-");
		else if (strchr("._/", *text))
			text += g_str_has_prefix(text, "__") ? 2 : 1;
	}
}

static bool is_tag(const char *text)
{
	const size_t length = strspn(text, LOWER_DIGITS G_CSET_A_2_Z "._-");
	return length > 0 && length <= TAG_LIMIT && !text[length] && !strchr(".-", *text);
}

/* Cuts what follows @mark off the text that it points into. */
static char *cut(char *mark)
{
	if (!mark)
		return NULL;
	*mark = '\0';
	return g_strdup(mark + 1);
}

static bool check_parts(const OciName *name, GError **error)
{
	if (!is_repository(name->repository) || strlen(name->repository) > NAME_LIMIT)
		return error_set(error, ERROR_INVALID,
				 _("\"%s\" is not a repository name, which has lower-case letters "
				   "and digits, with \".\", \"_\", \"-\" or \"/\" between them"),
				 name->repository);
	if (name->tag && !is_tag(name->tag))
		return error_set(error, ERROR_INVALID,
				 _("\"%s\" is not a tag, which has up to 128 letters, digits, "
				   "\".\", \"_\" and \"-\""),
				 name->tag);
	if (name->digest && !digest_is_valid(name->digest))
		return error_set(error, ERROR_INVALID,
				 _("\"%s\" is not a digest, which is \"sha256:\" and 64 lower-case "
				   "hex digits"),
				 name->digest);
	return true;
}

OciName *oci_name_parse(const char *text, GError **error)
{
	g_autofree char *copy = g_strdup(g_str_has_prefix(text, "oci://") ? text + 6 : text);
	g_autoptr(OciName) name = g_new0(OciName, 1);

	name->digest = cut(strchr(copy, '@'));
	char *last = strrchr(copy, '/');
	name->tag = cut(strchr(last ? last : copy, ':'));
	if (!name->tag && !name->digest)
		name->tag = g_strdup("latest");

	g_autofree char *first = g_strndup(copy, strcspn(copy, "/"));
	const bool has_host = last && (strpbrk(first, ".:") || g_str_equal(first, "localhost"));
	const char *path = has_host ? copy + strlen(first) + 1 : copy;
	name->host = oci_host_parse(has_host ? first : OCI_DEFAULT_HOST, error);
	if (!name->host)
		return NULL;
	const bool official = g_str_equal(name->host, OCI_DEFAULT_HOST) && !strchr(path, '/');
	name->repository = g_strconcat(official ? "library/" : "", path, NULL);
	return check_parts(name, error) ? g_steal_pointer(&name) : NULL;
}

void oci_name_free(OciName *name)
{
	g_free(name->host);
	g_free(name->repository);
	g_free(name->tag);
	g_free(name->digest);
	g_free(name);
}

char *oci_name_format(const OciName *name)
{
	return g_strconcat(name->host, "/", name->repository, name->tag ? ":" : "",
			   name->tag ? name->tag : "", name->digest ? "@" : NULL, name->digest,
			   NULL);
}

char *oci_name_pinned(const OciName *name, const char *digest)
{
	return g_strconcat(name->host, "/", name->repository, "@", digest, NULL);
}
