#include "core/secret/keyring.h"

#include <libsecret/secret.h>

#include "base/library.h"

#define LIBRARY "libsecret-1.so.0"
#define LIBSECRET(name) LIBRARY_FUNCTION(LIBRARY, name)

static const SecretSchema schema = { "kitbox.Secret",
				     SECRET_SCHEMA_NONE,
				     { { "id", SECRET_SCHEMA_ATTRIBUTE_STRING } } };

/* Takes @failure; true if there is none. */
static bool check(GError *failure, GError **error)
{
	g_autoptr(GError) owned = failure;
	return !owned ||
	       error_set(error, ERROR_FAILED, _("the keyring failed: %s"), owned->message);
}

bool keyring_answers(GError **error)
{
	if (!library_load(LIBRARY, error))
		return false;
	GError *failure = NULL;
	SecretService *service =
		LIBSECRET(secret_service_get_sync)(SECRET_SERVICE_OPEN_SESSION, NULL, &failure);
	if (!service)
		return check(failure, error);
	SecretCollection *keyring = LIBSECRET(secret_collection_for_alias_sync)(
		service, SECRET_COLLECTION_DEFAULT, SECRET_COLLECTION_NONE, NULL, &failure);
	LIBSECRET(g_object_unref)(service);
	if (!keyring)
		return check(failure, error) &&
		       error_set(error, ERROR_NOT_FOUND, _("there is no default keyring"));
	LIBSECRET(g_object_unref)(keyring);
	return true;
}

bool keyring_put(const char *id, const char *label, const char *text, GError **error)
{
	GError *failure = NULL;
	if (!library_load(LIBRARY, error))
		return false;
	if (LIBSECRET(secret_password_store_sync)(&schema, SECRET_COLLECTION_DEFAULT, label, text,
						  NULL, &failure, "id", id, NULL))
		return true;
	if (check(failure, error))
		error_set(error, ERROR_FAILED, _("the keyring was not unlocked"));
	return false;
}

char *keyring_get(const char *id, GError **error)
{
	GError *failure = NULL;
	if (!library_load(LIBRARY, error))
		return NULL;
	char *text =
		LIBSECRET(secret_password_lookup_sync)(&schema, NULL, &failure, "id", id, NULL);
	if (!text && check(failure, error))
		error_set(error, ERROR_NOT_FOUND, _("the keyring is locked, or no longer has it"));
	return text;
}

bool keyring_delete(const char *id, GError **error)
{
	GError *failure = NULL;
	if (!library_load(LIBRARY, error))
		return false;
	LIBSECRET(secret_password_clear_sync)(&schema, NULL, &failure, "id", id, NULL);
	return check(failure, error);
}
