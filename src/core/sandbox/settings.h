/*
 * The user's settings. Each is read from its variable, else from settings.json in the configuration
 * directory, else it has its default. A new setting is a key here and a row in settings.c.
 */
#pragma once

#include <stdint.h>

#include "base/json.h"

#define SETTING_BACKEND "backend"
/* An object from "name:port" to "address:port". An IPv6 address is in brackets. */
#define SETTING_NETWORK_HOSTS "network.hosts"
/* An array of host patterns. */
#define SETTING_PRIVATE_DOMAINS "network.privateDomains"
/* The upstream proxy, and its exceptions; "" leaves each to the usual variables. */
#define SETTING_PROXY "proxy"
#define SETTING_NO_PROXY "no_proxy"
/* These beat those two, for sandboxes' traffic and for what kitbox itself fetches. */
#define SETTING_PROXY_SANDBOX "proxy.sandbox"
#define SETTING_NO_PROXY_SANDBOX "no_proxy.sandbox"
#define SETTING_PROXY_OWN "proxy.daemon"
#define SETTING_NO_PROXY_OWN "no_proxy.daemon"
/* See settings_disk_size(). */
#define SETTING_ROOT_SIZE "sandbox.disk.root"
#define SETTING_DOCKER_SIZE "sandbox.disk.dockerVolume"
/* A boolean. */
#define SETTING_SSH_AGENT_ENABLED "ssh.agentForwardingEnabled"
/* An absolute path, or "" for none. */
#define SETTING_EXTRA_CA_FILE "tls.extraCAFile"
/* Seconds, as an integer; 0 is no limit. */
#define SETTING_STARTUP_TIMEOUT "hooks.startupTimeout"
#define SETTING_POLICY_PRESET "policy.preset"
/* A positive integer. */
#define SETTING_LOG_MAX_EVENTS "policy.logMaxEvents"
/* "auto", "keyring" or "file". */
#define SETTING_SECRETS_STORE "secrets.store"
/* A boolean. */
#define SETTING_GIT_IDENTITY "git.identity"
#define SETTING_REMEMBER_HOST_COMMANDS "env.rememberHostCommands"
#define SETTING_SKILLS_MODE "skills.defaultMode"
/* Absolute paths, or "" for the usual ones. */
#define SETTING_SSH_AGENT_SOCKET "ssh.agentSocketPath"
#define SETTING_SSH_KNOWN_HOSTS "ssh.knownHostsFile"
/* An array of "host/path" prefixes, or of "*". */
#define SETTING_ALLOWED_SOURCES "kit.allowedSources"
#define SETTING_ALLOW_LOCAL_KITS "kit.allowLocalKits"
/* An object from names to references. One member is the setting "kit.shortcuts.NAME". */
#define SETTING_SHORTCUTS "kit.shortcuts"
/* MiB, as a positive integer. */
#define SETTING_GIT_FETCH_LIMIT "kit.gitFetchLimit"
#define SETTING_REQUIRE_SIGNATURE "kit.requireSignature"
#define SETTING_TRUSTED_SIGNERS "kit.trustedSigners"
#define SETTING_IGNORE_TLOG "kit.ignoreTransparencyLog"
#define SETTING_TRUSTED_ROOT "kit.trustedRoot"
#define SETTING_REGISTRY_MIRROR "platform.images.registryMirror"
#define SETTING_PULL_POLICY "pullPolicy"
/* Booleans. */
#define SETTING_NEGATIVE_SERIAL "tls.allowNegativeSerial"
#define SETTING_POST_QUANTUM "tls.postQuantumKeyExchange"
#define SETTING_SSH_AUTO_CREATE "ssh.autoCreate"
/* What that creates. */
#define SETTING_SSH_DEFAULT_AGENT "ssh.defaultAgent"
#define SETTING_SSH_DEFAULT_TEMPLATE "ssh.defaultTemplate"
#define SETTING_SSH_WORKSPACE_ROOT "ssh.workspaceRoot"
/* Seconds, as an integer; 0 is no limit. */
#define SETTING_STALL_TIMEOUT "egress.stalledConnectionTimeoutSeconds"
#define SETTING_THEME "workbench.theme"

typedef enum {
	SETTING_STRING,
	SETTING_PATH, /* a string, made absolute */
	SETTING_JSON,
} SettingType;

typedef enum {
	SETTING_FROM_DEFAULT,
	SETTING_FROM_FILE,
	SETTING_FROM_VARIABLE,
} SettingSource;

typedef struct {
	const char *key;
	SettingType type;
	const char *variable;
	const char *fallback;	 /* the default, as the user would type it */
	const char *description; /* marked with N_() */
	/* Each may be NULL. The first runs at every reading too, the second only when it is set. */
	bool (*check)(const json_t *value, GError **error);
	bool (*check_new)(const json_t *value, GError **error);
	const char *sbx_variable; /* that sbx reads it from, or NULL */
} Setting;

/* Ends with a row whose key is NULL. */
extern const Setting settings_table[];

/* Likewise: sbx's settings that can be stored and read back, but have no effect. The description of
 * each says why. */
extern const Setting settings_idle[];
bool settings_is_idle(const Setting *setting);

/* The variable that gives @setting its value now, or NULL. kitbox's own beats sbx's. */
const char *settings_variable(const Setting *setting);

/* The row for @key. The error suggests the nearest key. */
const Setting *settings_find(const char *key, GError **error);

/* The current value, checked; the caller owns it. @source may be NULL. */
json_t *settings_get(const char *key, SettingSource *source, GError **error);

/* The same for a string or a path. */
char *settings_get_string(const char *key, GError **error);

/* That of @key, or of @general if that one is empty. */
char *settings_get_either(const char *key, const char *general, GError **error);

/* In bytes: @chosen unless that is 0, or else the setting's. 0 if that is empty or unreadable. */
uint64_t settings_disk_size(const char *key, uint64_t chosen);

/* Reads a size that a disk can have. */
bool settings_parse_disk_size(const char *text, uint64_t *size, GError **error);

/* The value that the user means by typing @text, not yet checked. */
json_t *settings_parse(const Setting *setting, const char *text, GError **error);

/* Checks and stores @text, or with NULL forgets the stored value. See sandbox_reload_all(). */
bool settings_set(const char *key, const char *text, GError **error);
