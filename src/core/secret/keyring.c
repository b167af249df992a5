#include "core/secret/keyring.h"

#include <dlfcn.h>
#include <libsecret/secret.h>

#define LIBRARY "libsecret-1.so.0"

#define FUNCTIONS(EACH)                                                                            \
	EACH(g_object_unref)                                                                       \
	EACH(secret_collection_for_alias_sync)                                                     \
	EACH(secret_password_clear_sync)                                                           \
	EACH(secret_password_lookup_sync)                                                          \
	EACH(secret_password_store_sync)                                                           \
	EACH(secret_service_get_sync)

/* Linking it, and GIO behind it, would slow the start of every command. */
static struct {
#define MEMBER(name) __typeof__(name) *(name);
	FUNCTIONS(MEMBER)
} library;

static const SecretSchema schema = { "kitbox.Secret",
				     SECRET_SCHEMA_NONE,
				     { { "id", SECRET_SCHEMA_ATTRIBUTE_STRING } } };

/* Returns what went wrong, or NULL. */
static void *load(void *unused)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY);
	if (!handle)
		return g_strdup(dlerror());
#define FIND(name) library.name = dlsym(handle, #name);
	FUNCTIONS(FIND)
	return NULL;
}

static bool ready(GError **error)
{
	static GOnce once = G_ONCE_INIT;
	const char *problem = g_once(&once, load, NULL);
	return !problem ||
	       error_set(error, ERROR_UNSUPPORTED, _("cannot load libsecret: %s"), problem);
}

/* Takes @failure; true if there is none. */
static bool check(GError *failure, GError **error)
{
	g_autoptr(GError) owned = failure;
	return !owned ||
	       error_set(error, ERROR_FAILED, _("the keyring failed: %s"), owned->message);
}

bool keyring_answers(GError **error)
{
	if (!ready(error))
		return false;
	GError *failure = NULL;
	SecretService *service =
		library.secret_service_get_sync(SECRET_SERVICE_OPEN_SESSION, NULL, &failure);
	if (!service)
		return check(failure, error);
	SecretCollection *keyring = library.secret_collection_for_alias_sync(
		service, SECRET_COLLECTION_DEFAULT, SECRET_COLLECTION_NONE, NULL, &failure);
	library.g_object_unref(service);
	if (!keyring)
		return check(failure, error) &&
		       error_set(error, ERROR_NOT_FOUND, _("there is no default keyring"));
	library.g_object_unref(keyring);
	return true;
}

bool keyring_put(const char *id, const char *label, const char *text, GError **error)
{
	GError *failure = NULL;
	if (!ready(error))
		return false;
	if (library.secret_password_store_sync(&schema, SECRET_COLLECTION_DEFAULT, label, text,
					       NULL, &failure, "id", id, NULL))
		return true;
	if (check(failure, error))
		error_set(error, ERROR_FAILED, _("the keyring was not unlocked"));
	return false;
}

char *keyring_get(const char *id, GError **error)
{
	GError *failure = NULL;
	if (!ready(error))
		return NULL;
	char *text = library.secret_password_lookup_sync(&schema, NULL, &failure, "id", id, NULL);
	if (!text && check(failure, error))
		error_set(error, ERROR_NOT_FOUND, _("the keyring is locked, or no longer has it"));
	return text;
}

bool keyring_delete(const char *id, GError **error)
{
	GError *failure = NULL;
	if (!ready(error))
		return false;
	library.secret_password_clear_sync(&schema, NULL, &failure, "id", id, NULL);
	return check(failure, error);
}
