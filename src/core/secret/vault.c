#include "core/secret/vault.h"

#include "base/files.h"
#include "base/paths.h"
#include "core/sandbox/settings.h"
#include "core/secret/keyring.h"

#define FILE_LIMIT ((size_t)1 << 20)

static char *file_path(const Secret *secret, const char *ending)
{
	g_autofree char *name = g_strconcat("secrets/", secret->id, ending, NULL);
	return paths_data(name);
}

static bool make_directory(GError **error)
{
	g_autofree char *directory = paths_data("secrets");
	return files_make_directory(directory, error);
}

bool vault_choose(Vault *vault, GError **error)
{
	g_autofree char *choice = settings_get_string(SETTING_SECRETS_STORE, error);
	if (!choice)
		return false;
	const bool insists = g_str_equal(choice, vault_names[VAULT_KEYRING]);
	const bool answers = !g_str_equal(choice, vault_names[VAULT_FILE]) &&
			     keyring_answers(insists ? error : NULL);
	*vault = answers ? VAULT_KEYRING : VAULT_FILE;
	return answers || !insists;
}

bool vault_put(const Secret *secret, const char *text, GError **error)
{
	if (secret->vault == VAULT_KEYRING) {
		g_autofree char *label =
			g_strdup_printf("kitbox: %s (%s)", secret->name,
					secret->sandbox ? secret->sandbox : "global");
		return keyring_put(secret->id, label, text, error);
	}
	g_autofree char *path = file_path(secret, "");
	return make_directory(error) && files_write(path, text, -1, 0600, error);
}

char *vault_get(const Secret *secret, GError **error)
{
	if (secret->vault == VAULT_KEYRING)
		return keyring_get(secret->id, error);
	g_autofree char *path = file_path(secret, "");
	return files_read(path, FILE_LIMIT, NULL, error);
}

bool vault_delete(const Secret *secret, GError **error)
{
	g_autofree char *path = file_path(secret, "");
	g_autofree char *lock = file_path(secret, ".lock");
	return files_remove_tree(lock, error) &&
	       (secret->vault == VAULT_KEYRING ? keyring_delete(secret->id, error)
					       : files_remove_tree(path, error));
}

int vault_lock(const Secret *secret, GError **error)
{
	g_autofree char *path = file_path(secret, ".lock");
	return make_directory(error) ? files_lock(path, true, error) : -1;
}
