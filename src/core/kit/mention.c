#include "core/kit/mention.h"

#include <string.h>

#define BLANKS " \t\n\f\r"
#define PREFIX "kit.args."

bool mention_find(const Kit *kit, const char *text, Mention *mention)
{
	const bool has_escape = !g_str_equal(kit->schema_version, "3");

	for (const char *start = text; (start = strstr(start, "${{")); start++) {
		const char *body = start + 3 + strspn(start + 3, BLANKS);
		if (strncmp(body, PREFIX, strlen(PREFIX)) != 0 ||
		    (has_escape && start > text && start[-1] == '$'))
			continue;

		body += strlen(PREFIX);
		g_autofree char *name =
			g_strndup(body, strspn(body, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"));
		const char *close = body + strlen(name) + strspn(body + strlen(name), BLANKS);
		const KitArg *arg = kit_find_arg(kit, name);
		if (arg && strncmp(close, "}}", 2) == 0) {
			*mention = (Mention){ arg, start, close + 2 };
			return true;
		}
	}
	return false;
}
