/* Coverage is found by looking up each wider spelling of an item, so no pair is ever compared. */
#include <string.h>

#include "core/kit/permissions.h"

static guint permission_hash(const void *permission)
{
	return g_str_hash(((const Permission *)permission)->item);
}

static gboolean permission_equal(const void *a, const void *b)
{
	const Permission *first = a, *second = b;
	return first->kind == second->kind && first->phase == second->phase &&
	       first->deny == second->deny && g_str_equal(first->item, second->item);
}

/* Whether @known has @item, in the phase and on the side of @like. */
static bool has(GHashTable *known, const Permission *like, PermissionKind kind, const char *item)
{
	return g_hash_table_contains(known, &(Permission){ kind, like->phase, like->deny, item });
}

static bool covers_path(GHashTable *known, const Permission *rule, const char *method,
			const char *host)
{
	g_autoptr(GString) item = g_string_new(NULL);

	g_string_printf(item, "%s %s%s", method, host, rule->path);
	if (has(known, rule, PERMISSION_HTTP, item->str))
		return true;

	const size_t start = item->len - strlen(rule->path);
	for (size_t end = item->len + 1; end-- > start;) {
		if (item->str[end] != '/' && item->str[end] != '\0')
			continue;
		g_string_append(g_string_truncate(item, end), "/**");
		if (has(known, rule, PERMISSION_HTTP, item->str))
			return true;
	}
	return false;
}

static bool covers_http(GHashTable *known, const Permission *rule)
{
	const char *colon = strrchr(rule->host, ':');
	g_autofree char *name = colon && !strchr(colon, ']')
					? g_strndup(rule->host, (size_t)(colon - rule->host))
					: g_strdup(rule->host);
	const char *const hosts[] = { rule->host, name, "*", "**" };

	for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
		if (has(known, rule, PERMISSION_HOST, hosts[i]) ||
		    covers_path(known, rule, rule->method, hosts[i]) ||
		    covers_path(known, rule, "ANY", hosts[i]))
			return true;
	return false;
}

/* An unrestricted agent covers every use, and a host each of its users. */
static bool covers_ssh_use(GHashTable *known, const Permission *use)
{
	const char *phase = kit_phase_name(use->phase);
	const char *at = strrchr(use->item, '@');
	g_autofree char *login = g_strconcat(phase, " authenticate ", NULL);
	g_autofree char *any_user =
		at && g_str_has_prefix(use->item, login) ? g_strconcat(login, at + 1, NULL) : NULL;

	return has(known, use, use->kind, phase) ||
	       (any_user && has(known, use, use->kind, any_user));
}

static bool covers(GHashTable *known, const Permission *permission)
{
	return g_hash_table_contains(known, permission) ||
	       (permission->kind == PERMISSION_HTTP && covers_http(known, permission)) ||
	       (permission->kind == PERMISSION_SSH_AGENT && covers_ssh_use(known, permission));
}

static Permissions uncovered(Arena *arena, const Permissions *own, const Permissions *other)
{
	g_autoptr(GHashTable) known = g_hash_table_new(permission_hash, permission_equal);
	Permissions result = { 0 };

	LIST_EACH(permission, *other)
		g_hash_table_add(known, permission);
	LIST_EACH(permission, *own)
		if (!covers(known, permission))
			*arena_append(arena, &result) = *permission;
	return result;
}

static void add_changes(Arena *arena, PermissionChanges *changes, const Permissions *list,
			bool deny, bool opens)
{
	LIST_EACH(permission, *list)
		if (permission->deny == deny)
			*arena_append(arena, changes) = (PermissionChange){ opens, *permission };
}

PermissionChanges permissions_compare(const Plan *before, const Plan *after, Arena *arena)
{
	const Permissions old = permissions_of(before, arena), new = permissions_of(after, arena);
	const Permissions gained = uncovered(arena, &new, &old),
			  lost = uncovered(arena, &old, &new);
	PermissionChanges changes = { 0 };

	add_changes(arena, &changes, &gained, false, true);
	add_changes(arena, &changes, &lost, true, true);
	add_changes(arena, &changes, &lost, false, false);
	add_changes(arena, &changes, &gained, true, false);
	return changes;
}
