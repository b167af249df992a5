/* The settings of sbx that govern something that kitbox does not have. Scripts set them anyway. */
#include "core/sandbox/settings.h"

static const char no_browser[] = N_("a sandbox cannot reach your browser");
static const char no_clipboard[] = N_("a sandbox cannot reach your clipboard");
static const char no_daemon[] = N_("there is no daemon, and so no log of one");
static const char no_reports[] = N_("kitbox sends nothing anywhere");
static const char no_switches[] = N_("no feature is hidden behind a switch");

const Setting settings_idle[] = {
	{ "browser.enabled", SETTING_JSON, "KITBOX_BROWSER_ENABLED", "false", no_browser },
	{ "claude.chrome", SETTING_JSON, "KITBOX_CLAUDE_CHROME", "false", no_browser },
	{ "claude.remoteControl", SETTING_JSON, "KITBOX_CLAUDE_REMOTE_CONTROL", "false",
	  N_("no agent gets special treatment; its kit and your rules decide") },
	{ "clipboard.imagePaste", SETTING_JSON, "KITBOX_CLIPBOARD_IMAGE_PASTE", "false",
	  no_clipboard },
	{ "clipboard.textCopy", SETTING_JSON, "KITBOX_CLIPBOARD_TEXT_COPY", "false", no_clipboard },
	{ "clone.legacyTcpRemote", SETTING_JSON, "KITBOX_CLONE_LEGACY_TCP_REMOTE", "false",
	  N_("a clone is never served on a port") },
	{ "daemon.log.maxAgeDays", SETTING_JSON, "KITBOX_DAEMON_LOG_MAX_AGE_DAYS", "0", no_daemon },
	{ "daemon.log.maxBackups", SETTING_JSON, "KITBOX_DAEMON_LOG_MAX_BACKUPS", "3", no_daemon },
	{ "daemon.log.maxSizeMB", SETTING_JSON, "KITBOX_DAEMON_LOG_MAX_SIZE_MB", "50", no_daemon },
	{ "diagnostics.autoUpload", SETTING_STRING, "KITBOX_DIAGNOSTICS_AUTO_UPLOAD", "",
	  no_reports },
	{ "feature.udp-egress", SETTING_JSON, "KITBOX_FEATURE_UDP_EGRESS", "false",
	  N_("only TCP can leave a sandbox") },
	{ "feature.*", SETTING_JSON, "KITBOX_FEATURES", "false", no_switches },
	{ "platform.allowExperimentalFeatures", SETTING_JSON, "KITBOX_ALLOW_EXPERIMENTAL_FEATURES",
	  "false", no_switches },
	{ "platform.images.useDHI", SETTING_JSON, "KITBOX_USE_DHI", "false",
	  N_("an image is the one that its kit or --template names") },
	{ "proxy.integratedAuth", SETTING_JSON, "KITBOX_PROXY_INTEGRATED_AUTH", "false",
	  N_("it is for Windows; put the login in the proxy's URL") },
	{ "sandbox.fuse", SETTING_STRING, "KITBOX_SANDBOX_FUSE", "",
	  N_("whether a guest has FUSE depends on its backend alone") },
	{ "telemetry.disabled", SETTING_JSON, "KITBOX_TELEMETRY_DISABLED", "true", no_reports },
	{ 0 },
};

bool settings_is_idle(const Setting *setting)
{
	const Setting *idle = settings_idle;
	while (idle->key && idle != setting)
		idle++;
	return idle == setting;
}
