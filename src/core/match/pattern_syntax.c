/*
 * Only what is known to be RE2 is passed on, so none of PCRE2's own features is reachable from a
 * kit. PCRE2 still checks what both refuse alike, such as a reversed range.
 */
#include "core/match/pattern_syntax.h"

#include <stdlib.h>
#include <string.h>

#define SPACES "\\t\\n\\f\\r " /* RE2's \s has no vertical tab */
#define OCTAL "01234567"
#define HEX G_CSET_DIGITS "abcdefABCDEF"

enum {
	REPEAT_LIMIT = 1000,
};

typedef struct {
	const char *in;
	GString *out;
	gssize atom; /* where in @out the last character or class starts; -1 after anything else */
	bool repeatable;
	unsigned depth;
	GError **error;
} Translator;

static bool refuse(const Translator *t, size_t characters)
{
	const char *end = t->in;

	while (*end && characters-- > 0)
		end = g_utf8_next_char(end);
	return error_set(t->error, ERROR_INVALID, _("\"%.*s\" is not valid RE2 syntax"),
			 (int)(end - t->in), t->in);
}

static bool replace(Translator *t, size_t length, const char *text)
{
	g_string_append(t->out, text);
	t->in += length;
	return true;
}

static bool copy(Translator *t, size_t length)
{
	g_string_append_len(t->out, t->in, (gssize)length);
	t->in += length;
	return true;
}

static bool literal(Translator *t)
{
	if (g_ascii_ispunct(*t->in))
		g_string_append_c(t->out, '\\');
	return copy(t, (size_t)(g_utf8_next_char(t->in) - t->in));
}

/* \x{...} and \p{...}, or their short forms of @short_length characters. */
static bool braced_escape(Translator *t, const char *characters, size_t short_length)
{
	const char *rest = t->in + 2;

	if (*rest != '{')
		return strspn(rest, characters) >= short_length ? copy(t, 2 + short_length)
								: refuse(t, 2 + short_length);
	const size_t length = strspn(rest + 1, characters);
	return length > 0 && rest[length + 1] == '}' ? copy(t, length + 4) : refuse(t, length + 4);
}

static bool octal_escape(Translator *t)
{
	const size_t digits = MIN(strspn(t->in + 1, OCTAL), 3);

	if (digits == 0 || (digits == 1 && t->in[1] != '0'))
		return error_set(t->error, ERROR_INVALID,
				 _("RE2 has no back-references such as \"%.2s\""), t->in);
	g_string_append_printf(t->out, "\\o{%.*s}", (int)digits, t->in + 1);
	t->in += 1 + digits;
	return true;
}

static bool escape(Translator *t, bool in_class)
{
	const char letter = t->in[1];

	if (!letter || (unsigned char)letter >= 0x80)
		return refuse(t, 2);
	if (g_ascii_isdigit(letter))
		return octal_escape(t);
	if (!g_ascii_isalpha(letter) || strchr(in_class ? "afnrtdDwW" : "afnrtdDwWAzbB", letter))
		return copy(t, 2);
	switch (letter) {
	case 'v':
		return replace(t, 2, "\\x0b");
	case 's':
		return replace(t, 2, in_class ? SPACES : "[" SPACES "]");
	case 'S':
		return replace(t, 2, in_class ? "\\x0b\\S" : "[^" SPACES "]");
	case 'x':
		return braced_escape(t, HEX, 2);
	case 'p':
	case 'P':
		return braced_escape(t, G_CSET_a_2_z G_CSET_A_2_Z "^_", 1);
	default:
		return refuse(t, 2);
	}
}

/* The length of the [:name:] at @text, or 0. */
static size_t named_class_length(const char *text)
{
	if (!g_str_has_prefix(text, "[:"))
		return 0;
	const size_t length = strspn(text + 2, G_CSET_a_2_z "^");
	return length > 0 && g_str_has_prefix(text + 2 + length, ":]") ? length + 4 : 0;
}

static bool is_class_escape(const char *text)
{
	return text[0] == '\\' && text[1] && strchr("dDsSwWpP", text[1]);
}

static bool class_character(Translator *t)
{
	return *t->in == '\\' ? escape(t, true) : literal(t);
}

static bool class_item(Translator *t)
{
	const size_t named = named_class_length(t->in);

	if (named > 0)
		return copy(t, named);
	if (is_class_escape(t->in))
		return escape(t, true);
	if (!class_character(t))
		return false;
	if (t->in[0] != '-' || !t->in[1] || t->in[1] == ']')
		return true;
	return is_class_escape(t->in + 1) ? refuse(t, 3) : copy(t, 1) && class_character(t);
}

static bool character_class(Translator *t)
{
	copy(t, t->in[1] == '^' ? 2 : 1);
	do {
		if (!*t->in)
			return error_set(t->error, ERROR_INVALID, _("a \"[\" is not closed"));
		if (!class_item(t))
			return false;
	} while (*t->in != ']');
	return copy(t, 1);
}

static bool open_group(Translator *t)
{
	const char *rest = t->in + 2;

	t->repeatable = false;
	t->depth++;
	if (t->in[1] != '?')
		return replace(t, 1, "(?:");
	if (rest[*rest == 'P'] == '<') {
		const char *name = strchr(rest, '<') + 1;
		const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
		if (length == 0 || name[length] != '>')
			return refuse(t, 4);
		return replace(t, (size_t)(name - t->in) + length + 1, "(?:");
	}
	const size_t flags = strspn(rest, "imsU-");
	if (rest[flags] == ')' && flags > 0)
		t->depth--;
	else if (rest[flags] != ':')
		return refuse(t, flags + 3);
	return copy(t, flags + 3);
}

/* The length of the *, +, ?, {n}, {n,} or {n,m} at @text, or 0. */
static size_t repeat_length(const char *text)
{
	if (*text != '{')
		return *text == '*' || *text == '+' || *text == '?';
	size_t length = 1 + strspn(text + 1, G_CSET_DIGITS);
	if (length == 1)
		return 0;
	if (text[length] == ',')
		length += 1 + strspn(text + length + 1, G_CSET_DIGITS);
	return text[length] == '}' ? length + 1 : 0;
}

static bool repeat(Translator *t, size_t length)
{
	if (!t->repeatable)
		return error_set(t->error, ERROR_INVALID, _("\"%.*s\" has nothing to repeat"),
				 (int)length, t->in);
	for (size_t i = 1; i < length; i++)
		if (!g_ascii_isdigit(t->in[i - 1]) && strtoul(t->in + i, NULL, 10) > REPEAT_LIMIT)
			return error_set(t->error, ERROR_INVALID, _("a repeat count is at most %d"),
					 REPEAT_LIMIT);

	/*
	 * The DFA matcher counts the rounds of a repeated character, which gives it a state for
	 * each character read. It does not count those of a group.
	 */
	if (t->atom >= 0 && (*t->in == '+' || (length > 1 && t->in[length - 2] == ',')))
		g_string_append_c(g_string_insert(t->out, t->atom, "(?:"), ')');
	copy(t, length);
	t->in += *t->in == '?'; /* laziness does not change whether a whole value matches */
	t->repeatable = false;
	return true;
}

/* \Q...\E */
static bool quotation(Translator *t)
{
	for (t->in += 2; *t->in && !g_str_has_prefix(t->in, "\\E"); literal(t)) {
		t->atom = (gssize)t->out->len;
		t->repeatable = true;
	}
	t->in += *t->in ? 2 : 0;
	return true;
}

static bool step(Translator *t)
{
	const size_t repeated = repeat_length(t->in);

	if (repeated > 0)
		return repeat(t, repeated);
	if (g_str_has_prefix(t->in, "\\Q"))
		return quotation(t);
	t->atom = (gssize)t->out->len;
	t->repeatable = *t->in != '|';
	switch (*t->in) {
	case '(':
		return open_group(t);
	case ')':
		t->atom = -1;
		if (t->depth-- == 0)
			return error_set(t->error, ERROR_INVALID, _("a \")\" closes nothing"));
		return copy(t, 1);
	case '[':
		return character_class(t);
	case '\\':
		return escape(t, false);
	default:
		return strchr(".^$|", *t->in) ? copy(t, 1) : literal(t);
	}
}

char *pattern_translate(const char *source, GError **error)
{
	g_autoptr(GString) out = g_string_new("(?:");
	Translator translator = { .in = source, .out = out, .atom = -1, .error = error };

	while (*translator.in)
		if (!step(&translator))
			return NULL;
	if (translator.depth > 0) {
		error_set(error, ERROR_INVALID, _("a \"(\" is not closed"));
		return NULL;
	}
	g_string_append(out, ")\\z");
	return g_string_free(g_steal_pointer(&out), FALSE);
}
