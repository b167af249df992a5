/* Permissions for people and for scripts. */
#include <string.h>

#include "base/text.h"
#include "core/kit/explain.h"
#include "core/kit/permissions.h"

static const struct {
	const char *name;
	const char *field; /* of the surface, if it has one list for this kind */
} kinds[] = {
	[PERMISSION_HOST] = { "host" },
	[PERMISSION_HTTP] = { "http" },
	[PERMISSION_CREDENTIAL] = { "credential" },
	[PERMISSION_CREDENTIAL_HOST] = { "credentialHost" },
	[PERMISSION_PASSTHROUGH] = { "passthrough" },
	[PERMISSION_SSH_AGENT] = { "sshAgent", "sshAgent" },
	[PERMISSION_STORAGE] = { "storage", "storagePaths" },
	[PERMISSION_HOST_MOUNT] = { "hostMount", "hostMountPaths" },
	[PERMISSION_SKILLS] = { "skills", "skillsPaths" },
	[PERMISSION_SKILLS_WRITE] = { "skillsWrite", "skillsWritePaths" },
	[PERMISSION_PORT] = { "port", "ports" },
	[PERMISSION_HOST_PORT] = { "hostPort", "hostPorts" },
	[PERMISSION_USB] = { "usb", "usb" },
	[PERMISSION_PRIVILEGED] = { "privileged" },
	[PERMISSION_SERVICE] = { "service", "services" },
	[PERMISSION_WORKSPACE] = { "workspace" },
	[PERMISSION_WRITING] = { "writing" },
	[PERMISSION_CODE] = { "code" },
	[PERMISSION_SECRET] = { "secret" },
	[PERMISSION_HOST_COMMAND] = { "hostCommand" },
};

static char *describe_item(PermissionKind kind, const char *item)
{
	const int word = (int)strcspn(item, " ");

	switch (kind) {
	case PERMISSION_CREDENTIAL:
		return g_strdup_printf(_("credential %s"), item);
	case PERMISSION_CREDENTIAL_HOST:
		return g_strdup_printf(_("credential %.*s sent to %s"), word, item,
				       item + word + 1);
	case PERMISSION_PASSTHROUGH:
		return g_strdup_printf(_("real tokens of %s inside the sandbox"), item);
	case PERMISSION_SSH_AGENT:
		return item[word] ? g_strdup_printf(_("SSH agent: %s"), item + word + 1)
				  : g_strdup(_("SSH agent, unrestricted"));
	case PERMISSION_STORAGE:
		return g_strdup_printf(_("storage at %s"), item);
	case PERMISSION_HOST_MOUNT:
		return g_strdup_printf(_("host folder at %s"), item);
	case PERMISSION_SKILLS:
		return g_strdup_printf(_("host's skills at %s"), item);
	case PERMISSION_SKILLS_WRITE:
		return g_strdup_printf(_("writing to the host's skills at %s"), item);
	case PERMISSION_PORT:
		return g_strdup_printf(_("published port %s"), item);
	case PERMISSION_HOST_PORT:
		return g_strdup_printf(_("host's port %s"), item);
	case PERMISSION_USB:
		return g_strdup_printf(_("USB device %s"), item);
	case PERMISSION_PRIVILEGED:
		return g_strdup(_("privileged mode"));
	case PERMISSION_SERVICE:
		return g_strdup_printf(_("capability %s"), item);
	case PERMISSION_WORKSPACE:
		return g_strdup_printf(_("workspace %s"), item);
	case PERMISSION_WRITING:
		return g_strdup_printf(_("writing to %s"), item);
	case PERMISSION_CODE:
		return g_strdup_printf(_("code from %s"), item);
	case PERMISSION_SECRET:
		return g_strdup_printf(_("secret for %s"), item);
	case PERMISSION_HOST_COMMAND:
		return g_strdup_printf(_("host command %s"), item);
	default:
		return g_strdup(item);
	}
}

char *permission_describe(const Permission *permission)
{
	g_autofree char *item = describe_item(permission->kind, permission->item);
	g_autofree char *phased = permission->phase == KIT_PHASE_INSTALL
					  ? g_strdup_printf(_("%s (install)"), item)
					  : NULL;
	return text_clean(phased ? phased : item);
}

json_t *permission_to_json(const Permission *permission)
{
	return json_pack("{ss ss sb so so}", "kind", kinds[permission->kind].name, "phase",
			 kit_phase_name(permission->phase), "deny", permission->deny, "item",
			 json_text(permission->item), "origin",
			 origin_to_json(&permission->origin));
}

/* The surface's list for permissions like this one, or NULL. */
static char *field_of(PermissionKind kind, KitPhase phase, bool deny)
{
	const char *when = phase == KIT_PHASE_INSTALL ? "Install" : "Runtime";

	if (kind == PERMISSION_HOST || kind == PERMISSION_HTTP)
		return g_strconcat("network", when, kind == PERMISSION_HTTP ? "HTTP" : "",
				   deny ? "Deny" : "Allow", NULL);
	if (kind == PERMISSION_CREDENTIAL)
		return g_strconcat("credentials", when, NULL);
	return g_strdup(kinds[kind].field);
}

static json_t *empty_surface(void)
{
	json_t *surface = json_object();

	for (PermissionKind kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		for (int i = 0; i < 4; i++) {
			g_autofree char *field = field_of(kind, (KitPhase)(i / 2), i % 2);
			if (field)
				json_object_set_new(surface, field, json_array());
		}
	}
	json_object_set_new(surface, "privileged", json_false());
	return surface;
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(((const Permission *)a)->item, ((const Permission *)b)->item);
}

json_t *permissions_to_json(const Permissions *permissions)
{
	g_autoptr(Arena) arena = arena_new();
	json_t *surface = empty_surface();
	Permissions all = { 0 };

	/* The HTTP lists also name each whole host. */
	LIST_EACH(permission, *permissions) {
		*arena_append(arena, &all) = *permission;
		if (permission->kind == PERMISSION_HOST)
			*arena_append(arena, &all) =
				(Permission){ PERMISSION_HTTP, permission->phase, permission->deny,
					      arena_printf(arena, "ANY %s/**", permission->item) };
		if (permission->kind == PERMISSION_PRIVILEGED)
			json_object_set_new(surface, "privileged", json_true());
	}
	if (all.count > 1)
		qsort(all.items, all.count, sizeof(Permission), compare_items);
	LIST_EACH(permission, all) {
		g_autofree char *field =
			field_of(permission->kind, permission->phase, permission->deny);
		json_t *list = field ? json_object_get(surface, field) : NULL;
		const char *last =
			json_string_value(json_array_get(list, json_array_size(list) - 1));
		if (list && g_strcmp0(last, permission->item) != 0)
			json_array_append_new(list, json_text(permission->item));
	}
	return surface;
}

void permission_list_opened(GString *list, const Permission *permission)
{
	g_autofree char *text = permission_describe(permission);
	g_string_append_printf(list, permission->deny ? _("  no longer denies %s\n") : "  + %s\n",
			       text);
}
