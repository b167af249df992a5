/* Requests to one repository of a registry, with logins, redirects and retries seen to. */
#pragma once

#include "core/source/oci_name.h"
#include "core/source/transfer.h"

/* It belongs to one thread at a time. Tokens are shared by the whole process. */
typedef struct Registry Registry;

typedef enum {
	REGISTRY_PULL,
	REGISTRY_PUSH,
} RegistryAccess;

/* Makes no traffic. Docker Hub's names lead to the mirror, if one is set. */
Registry *registry_open(const OciName *name, RegistryAccess access, GError **error);
void registry_free(Registry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Registry, registry_free)

/* "host/repository" as it is really asked for. */
const char *registry_place(const Registry *registry);

/* What the cache files a tag or digest of this repository under. */
char *registry_cache_key(const Registry *registry, const char *version);

typedef struct {
	const char *path; /* below /v2/REPOSITORY/, or a Location that the registry gave */
	TransferSpec transfer;
	bool hasty; /* no retries: there is a cached answer to fall back on */
	/* Called before each try, to set @transfer's header; may be NULL. */
	void (*prepare)(TransferSpec *transfer);
} RegistryRequest;

/* Only a successful reply is returned. Status 404 gives ERROR_NOT_FOUND. */
Reply *registry_request(Registry *registry, const RegistryRequest *request, Job *job,
			GError **error);

/* Checks a value of the mirror setting: [https://]HOST[:PORT][/PREFIX], or "". */
bool registry_check_mirror(const char *mirror, GError **error);
