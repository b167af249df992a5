#include "core/secret/guest.h"

#include <string.h>

#include "core/secret/services.h"

#define FIELD_PATTERN "\\{\\{-?\\s*\\.(\\w+)\\s*-?\\}\\}"
#define KEY_BRANCH_PATTERN                                                                         \
	"(?s)\\{\\{-?\\s*if\\s+\\.PrimaryApiKey\\s*-?\\}\\}.*?(?:\\{\\{-?\\s*else\\s*-?\\}\\}(.*?" \
	"))?"                                                                                      \
	"\\{\\{-?\\s*end\\s*-?\\}\\}"

/* The host renews the real tokens, so an agent need not think that its sentinels run out. */
#define SENTINEL_LIFE (365 * G_TIME_SPAN_DAY)

static char **add_mode(char **variables, const Want *want)
{
	const Secret *secret = want_secret(want);
	g_autofree char *service = g_ascii_strup(want->credential.service, -1);
	g_autofree char *name =
		g_strconcat("SBX_CRED_", g_strdelimit(service, "-.", '_'), "_MODE", NULL);
	return g_environ_setenv(variables, name, secret ? secret_kind_names[secret->kind] : "none",
				secret != NULL);
}

static char **add_sentinels(char **variables, const Want *want)
{
	const PlanCredential *credential = &want->credential;
	if (credential->proxy_managed && credential->variable && *credential->variable)
		return g_environ_setenv(variables, credential->variable, want->sentinel, TRUE);
	const Service *service = want->implicit ? service_find(credential->service) : NULL;
	/* A client would send the sentinel as a key, beside the bearer token. */
	if (service && (want->key || !service->header))
		for (const char *const *name = service->variables; *name; name++)
			variables = g_environ_setenv(variables, *name, want->sentinel, TRUE);
	return variables;
}

char **secrets_guest_variables(const Wants *wants, PolicyPhase phase)
{
	char **variables = g_new0(char *, 1);
	LIST_EACH(want, wants->list) {
		/* Install hooks read the mode to set an agent up for what it will get later. */
		variables = add_mode(variables, want);
		if (want_has_phase(want, phase))
			variables = add_sentinels(variables, want);
	}
	for (guint i = 0; i < wants->secrets->len; i++) {
		const Secret *secret = wants->secrets->pdata[i];
		if (secret->kind == SECRET_CUSTOM)
			variables = g_environ_setenv(variables, secret->name, secret->placeholder,
						     TRUE);
	}
	return variables;
}

bool secrets_guest_has_file(const Want *want)
{
	return want->credential.oauth.file_path && want->tokens &&
	       want_secret(want) == want->tokens;
}

typedef struct {
	json_t *fields;
	GRegex *pattern;
	char *unknown; /* the first field that is not known */
} Filler;

static json_t *make_fields(const Want *want)
{
	const PlanOauth *oauth = &want->credential.oauth;
	g_auto(GStrv) words =
		g_strsplit_set(want->tokens->scope ? want->tokens->scope : "", " ,", -1);
	json_t *scopes = json_array();
	for (char **word = words; *word; word++)
		if (**word)
			json_array_append_new(scopes, json_text(*word));
	return json_pack(
		"{so so sI sO so sn}", "AccessToken", json_text(oauth->access_sentinel),
		"RefreshToken", json_text(oauth->refresh_sentinel), "ExpiresAt",
		(json_int_t)((g_get_real_time() + SENTINEL_LIFE) / G_TIME_SPAN_MILLISECOND),
		"Scopes", scopes, "ScopesJSON", scopes, "PrimaryApiKey");
}

static json_t *find_field(Filler *filler, const GMatchInfo *match)
{
	g_autofree char *name = g_match_info_fetch(match, 1);
	json_t *value = json_object_get(filler->fields, name);
	if (!value && !filler->unknown)
		filler->unknown = g_steal_pointer(&name);
	return value ? value : json_null();
}

static gboolean write_field(const GMatchInfo *match, GString *text, void *data)
{
	const json_t *value = find_field(data, match);
	g_autofree char *encoded = json_format(value, JSON_COMPACT);
	if (!json_is_null(value))
		g_string_append(text, json_is_string(value) ? json_string_value(value) : encoded);
	return FALSE;
}

static char *fill_text(Filler *filler, const char *text)
{
	return g_regex_replace_eval(filler->pattern, text, -1, 0, 0, write_field, filler, NULL);
}

/* A string that is one field takes that field's type, and is NULL if the field is empty. */
static json_t *fill_string(Filler *filler, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;
	int end = 0;
	if (g_regex_match(filler->pattern, text, G_REGEX_MATCH_ANCHORED, &match) &&
	    g_match_info_fetch_pos(match, 0, NULL, &end) && !text[end]) {
		json_t *value = find_field(filler, match);
		return json_is_null(value) ? NULL : json_incref(value);
	}
	g_autofree char *filled = fill_text(filler, text);
	return json_text(filled);
}

static json_t *fill_structure(Filler *filler, json_t *node)
{
	if (json_is_string(node))
		return fill_string(filler, json_string_value(node));
	if (!json_is_object(node) && !json_is_array(node))
		return json_incref(node);
	/* Neither takes a NULL, which is how an empty field is left out. */
	json_t *filled = json_is_array(node) ? json_array() : json_object();
	const char *key = NULL;
	json_t *child = NULL;
	json_object_foreach(node, key, child)
		json_object_set_new(filled, key, fill_structure(filler, child));
	for (size_t i = 0; i < json_array_size(node); i++)
		json_array_append_new(filled, fill_structure(filler, json_array_get(node, i)));
	return filled;
}

static void write_toml(GString *text, json_t *node);

static void write_toml_pairs(GString *text, json_t *object, const char *separator)
{
	const char *key = NULL;
	json_t *child = NULL;
	const char *before = "";
	json_object_foreach(object, key, child) {
		g_autoptr(json_t) name = json_string(key);
		g_string_append(text, before);
		write_toml(text, name);
		g_string_append(text, " = ");
		write_toml(text, child);
		before = separator;
	}
}

/* TOML reads JSON's scalars as they are. */
static void write_toml(GString *text, json_t *node)
{
	if (json_is_object(node)) {
		g_string_append_c(text, '{');
		write_toml_pairs(text, node, ", ");
		g_string_append_c(text, '}');
	} else if (json_is_array(node)) {
		g_string_append_c(text, '[');
		for (size_t i = 0; i < json_array_size(node); i++) {
			g_string_append(text, i > 0 ? ", " : "");
			write_toml(text, json_array_get(node, i));
		}
		g_string_append_c(text, ']');
	} else {
		g_autofree char *scalar = json_format(node, 0);
		g_string_append(text, scalar);
	}
}

static char *render(Filler *filler, const PlanOauth *oauth)
{
	if (!oauth->file_structure) {
		g_autoptr(GRegex) branch = g_regex_new(KEY_BRANCH_PATTERN, 0, 0, NULL);
		g_autofree char *plain =
			g_regex_replace(branch, oauth->file_template ? oauth->file_template : "",
					-1, 0, "\\1", 0, NULL);
		return fill_text(filler, plain ? plain : "");
	}
	g_autoptr(json_t) structure = json_parse(oauth->file_structure, NULL);
	g_autoptr(json_t) filled =
		json_is_object(structure) ? fill_structure(filler, structure) : json_object();
	if (g_strcmp0(oauth->file_format, "toml") != 0)
		return json_format(filled, JSON_INDENT(2));
	GString *text = g_string_new(NULL);
	write_toml_pairs(text, filled, "\n");
	return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

bool secrets_guest_file(const Want *want, Arena *arena, PlanFile *file, GError **error)
{
	const PlanOauth *oauth = &want->credential.oauth;
	g_autoptr(json_t) fields = make_fields(want);
	g_autoptr(GRegex) pattern = g_regex_new(FIELD_PATTERN, 0, 0, NULL);
	Filler filler = { fields, pattern };
	g_autofree char *text = render(&filler, oauth);
	g_autofree char *unknown = filler.unknown;
	if (unknown || !text)
		return error_set(error, ERROR_UNSUPPORTED,
				 _("kit \"%s\": the credential file %s uses {{.%s}}, which kitbox "
				   "does not have"),
				 want->credential.origin.kit, oauth->file_path,
				 unknown ? unknown : "");

	const char *given = oauth->file_path;
	g_autofree char *path = g_canonicalize_filename(
		g_str_has_prefix(given, "~/") ? given + 2 : given, PLAN_HOME);
	*file = (PlanFile){
		.path = arena_strdup(arena, path),
		.content = arena_strdup(arena, text),
		.size = strlen(text),
		.mode = 0600,
		.overwrite = true,
		.origin = want->credential.origin,
	};
	return true;
}
