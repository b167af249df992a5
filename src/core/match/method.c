#include "core/match/method.h"

#define ANY_NAME "ANY"
#define ANY_METHOD (~(MethodSet)0)
#define OTHER_METHOD ((MethodSet)1 << G_N_ELEMENTS(names))

static const char *const names[] = { "GET",    "HEAD",	  "POST",    "PUT",  "PATCH",
				     "DELETE", "OPTIONS", "CONNECT", "TRACE" };

MethodSet method_set_of(const char *method)
{
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_ascii_strcasecmp(method, names[i]) == 0)
			return (MethodSet)1 << i;
	return OTHER_METHOD;
}

MethodSet method_set_parse(const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit(*text ? text : ",", ",", -1);
	MethodSet set = 0;
	for (char **word = words; *word; word++) {
		const bool any = g_ascii_strcasecmp(g_strstrip(*word), ANY_NAME) == 0;
		const MethodSet one = any ? ANY_METHOD : method_set_of(*word);
		if (one == OTHER_METHOD) {
			g_autofree char *known = method_set_format(OTHER_METHOD - 1);
			error_set(error, ERROR_INVALID,
				  _("\"%.100s\" is no HTTP method; use ANY, or some of %s"), *word,
				  known);
			return 0;
		}
		set |= one;
	}
	return set;
}

char *method_set_format(MethodSet set)
{
	if (set == ANY_METHOD)
		return g_strdup(ANY_NAME);
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (set & (MethodSet)1 << i)
			g_string_append_printf(text, "%s%s", text->len ? "," : "", names[i]);
	return g_string_free(text, FALSE);
}
