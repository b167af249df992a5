#include "core/kit/relation.h"

#include <string.h>

#include "core/kit/checks.h"

#define DEFAULT_NAMESPACE "com.docker.kit/"

enum {
	TERM_LIMIT = 16,
	VERSION_SIZE = 128,
};

typedef struct {
	bool below, equal, above; /* the versions that pass */
	char version[VERSION_SIZE];
} Term;

static int compare_parts(const char *a, size_t a_length, const char *b, size_t b_length)
{
	const bool numbers = a_length && b_length && strspn(a, G_CSET_DIGITS) == a_length &&
			     strspn(b, G_CSET_DIGITS) == b_length;

	for (; numbers && a_length > 1 && *a == '0'; a_length--)
		a++;
	for (; numbers && b_length > 1 && *b == '0'; b_length--)
		b++;

	const int by_length = (a_length > b_length) - (a_length < b_length);
	const int by_bytes = memcmp(a, b, MIN(a_length, b_length));
	return by_bytes == 0 || (numbers && by_length != 0) ? by_length : by_bytes;
}

int version_compare(const char *a, const char *b)
{
	int order = 0;

	while (order == 0 && (*a || *b)) {
		const size_t a_length = strcspn(a, "."), b_length = strcspn(b, ".");
		order = compare_parts(a, a_length, b, b_length);
		a += a_length + (a[a_length] == '.');
		b += b_length + (b[b_length] == '.');
	}
	return order;
}

/* Reads "OP version" and returns the comma or the end after it; or NULL. */
static const char *read_term(const char *text, Term *term)
{
	text += strspn(text, " \t");
	*term = (Term){ .below = *text == '<', .above = *text == '>' };
	text += term->below || term->above;
	term->equal = *text == '=';
	text += term->equal;
	text += strspn(text, " \t");

	const size_t length = strcspn(text, " \t,");
	if (length >= VERSION_SIZE || !(term->below || term->equal || term->above))
		return NULL;
	memcpy(term->version, text, length);
	text += length + strspn(text + length, " \t");
	return !check_version(term->version) && (!*text || *text == ',') ? text : NULL;
}

/* Returns how many there are, or 0 if one is malformed. */
static size_t read_terms(const char *text, Term terms[TERM_LIMIT])
{
	for (size_t count = 0; count < TERM_LIMIT && (text = read_term(text, &terms[count]));
	     count++)
		if (*text++ != ',')
			return count + 1;
	return 0;
}

static bool term_accepts(const Term *term, const char *version)
{
	const int order = version_compare(version, term->version);

	if (order == 0)
		return term->equal;
	return order < 0 ? term->below : term->above;
}

static bool contradict(const Term *low, const Term *high)
{
	if (!low->below && !low->above)
		return !term_accepts(high, low->version);
	if (!low->above || !high->below)
		return false;

	/* The version after x is "x.-". */
	g_autofree char *least = g_strconcat(low->version, low->equal ? "" : ".-", NULL);
	return !term_accepts(high, least);
}

static const char *check_terms(const char *text)
{
	static const Term any = { .equal = true, .above = true, .version = "0" };
	Term terms[TERM_LIMIT];
	const size_t count = read_terms(text, terms);

	if (count == 0)
		return N_("a requirement is written as in node, or node >= 20, < 23");
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j <= count; j++)
			if (contradict(j < count ? &terms[j] : &any, &terms[i]))
				return N_("no version can meet this");
	return NULL;
}

bool relation_accepts(const KitRelation *requirement, const char *version)
{
	Term terms[TERM_LIMIT];
	const size_t count = requirement->terms ? read_terms(requirement->terms, terms) : 0;

	for (size_t i = 0; i < count; i++)
		if (!version || !term_accepts(&terms[i], version))
			return false;
	return true;
}

static bool is_namespace(const char *name, const char *slash)
{
	if (g_str_has_prefix(name, "deb/") || g_str_has_prefix(name, "apk/"))
		return true;
	if (slash - name > 253 || !memchr(name, '.', (size_t)(slash - name)))
		return false;
	for (const char *end; (end = skip_word(name, "-")) && end - name <= 63; name = end + 1)
		if (*end != '.')
			return end == slash;
	return false;
}

static bool is_name(const char *name)
{
	const char *slash = strchr(name, '/');
	const char *base = slash ? slash + 1 : name;
	const size_t length = strspn(base, G_CSET_a_2_z G_CSET_DIGITS "+.-");

	return (!slash || is_namespace(name, slash)) && !base[length] && length <= 64 &&
	       g_ascii_isalnum(*base) && !strchr(".-", base[length - 1]);
}

const char *relation_parse(Arena *arena, KitRelation *relation)
{
	const char *text = relation->text + strspn(relation->text, " \t");
	const size_t length = strcspn(text, " \t@<>=");
	const char *rest = text + length + strspn(text + length, " \t");
	const char *name = arena_strndup(arena, text, length);

	relation->name =
		name + (g_str_has_prefix(name, DEFAULT_NAMESPACE) ? strlen(DEFAULT_NAMESPACE) : 0);
	if (!is_name(name))
		return N_("a name is written in lower case, as in node or example.com/tool");
	if (!*rest)
		return NULL;
	if (relation->kind == KIT_CONFLICTS)
		return N_("a conflict is a name with no version");
	if (relation->kind != KIT_PROVIDES) {
		relation->terms = rest;
		return check_terms(rest);
	}
	if (*rest != '@')
		return N_("a provide is written as in node, or node@22.1");
	relation->version = rest + 1;
	return strstr(rest, "${{") ? NULL : check_version(relation->version);
}

const char *version_of_reference(Arena *arena, const KitSource *source)
{
	const char *reference = source->reference, *start = NULL;
	const bool git = g_str_has_prefix(reference, "git+");

	if (git) {
		start = strstr(reference, "#ref=") ? strstr(reference, "#ref=")
						   : strstr(reference, "&ref=");
		start = start ? start + strlen("#ref=") : NULL;
	} else if (source->published) {
		const char *last = strrchr(reference, '/') ? strrchr(reference, '/') : reference;
		last += strcspn(last, ":@");
		start = *last == ':' ? last + 1 : NULL;
	}
	if (!start)
		return NULL;
	start += *start == 'v';

	const char *version = arena_strndup(arena, start, strcspn(start, git ? "&" : "@"));
	return check_version(version) ? NULL : version;
}
