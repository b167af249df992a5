/* The settings of sbx that govern something that kitbox does not have. Scripts set them anyway. */
#include "core/sandbox/settings.h"

#define IDLE(key, type, fallback)                                                                  \
	{                                                                                          \
		key, type, NULL, fallback, N_("A setting of sbx that has no effect here")          \
	}

const Setting settings_idle[] = {
	IDLE("browser.enabled", SETTING_JSON, "false"),
	IDLE("claude.chrome", SETTING_JSON, "false"),
	IDLE("claude.remoteControl", SETTING_JSON, "false"),
	IDLE("clipboard.imagePaste", SETTING_JSON, "false"),
	IDLE("clipboard.textCopy", SETTING_JSON, "false"),
	IDLE("clone.legacyTcpRemote", SETTING_JSON, "false"),
	IDLE("daemon.log.maxAgeDays", SETTING_JSON, "0"),
	IDLE("daemon.log.maxBackups", SETTING_JSON, "3"),
	IDLE("daemon.log.maxSizeMB", SETTING_JSON, "50"),
	IDLE("diagnostics.autoUpload", SETTING_STRING, ""),
	IDLE("egress.stalledConnectionTimeoutSeconds", SETTING_JSON, "30"),
	IDLE("feature.*", SETTING_JSON, "false"),
	IDLE("platform.allowExperimentalFeatures", SETTING_JSON, "false"),
	IDLE("platform.images.useDHI", SETTING_JSON, "false"),
	IDLE("proxy.integratedAuth", SETTING_JSON, "false"),
	IDLE("sandbox.fuse", SETTING_STRING, ""),
	IDLE("ssh.autoCreate", SETTING_JSON, "false"),
	IDLE("ssh.defaultAgent", SETTING_STRING, ""),
	IDLE("ssh.defaultTemplate", SETTING_STRING, ""),
	IDLE("ssh.workspaceRoot", SETTING_STRING, ""),
	IDLE("telemetry.disabled", SETTING_JSON, "true"),
	IDLE("tls.allowNegativeSerial", SETTING_JSON, "false"),
	IDLE("tls.postQuantumKeyExchange", SETTING_JSON, "false"),
	{ 0 },
};
