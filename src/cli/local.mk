libkitbox_a_SOURCES += \
	src/cli/ask.c src/cli/ask.h \
	src/cli/call.c src/cli/command.h \
	src/cli/commands.c src/cli/commands.def \
	src/cli/complete.c src/cli/complete.h \
	src/cli/describe.c src/cli/describe.h \
	src/cli/diagnostic.c src/cli/diagnostic.h \
	src/cli/help.c src/cli/help.h \
	src/cli/kit_args.c src/cli/kit_args.h \
	src/cli/kit_diff.c src/cli/kit_diff.h \
	src/cli/kit_report.c src/cli/kit_report.h \
	src/cli/kit_report_json.c \
	src/cli/manual.c src/cli/manual.h \
	src/cli/output.c src/cli/output.h \
	src/cli/progress.c src/cli/progress.h \
	src/cli/session.c src/cli/session.h

check_PROGRAMS += tests/unit/call

libkitbox_a_SOURCES += \
	src/cli/commands/agent.c \
	src/cli/commands/change.c \
	src/cli/commands/copy.c \
	src/cli/commands/create.c \
	src/cli/commands/env.c src/cli/commands/exec.h src/cli/commands/remove.h \
	src/cli/commands/diff.c \
	src/cli/commands/events.c \
	src/cli/commands/port.c \
	src/cli/commands/volume.c \
	src/cli/commands/kit_builder.c \
	src/cli/commands/ssh.c src/cli/commands/ssh.h \
	src/cli/commands/exec.c \
	src/cli/commands/list.c \
	src/cli/commands/kit_capabilities.c \
	src/cli/commands/logs.c \
	src/cli/commands/mount.c \
	src/cli/commands/program.c \
	src/cli/commands/reset.c \
	src/cli/commands/sbx.c \
	src/cli/commands/skills.c \
	src/cli/commands/remove.c \
	src/cli/commands/settings.c
libkitbox_a_SOURCES += src/cli/commands/setup.c
libkitbox_a_SOURCES += \
	src/cli/commands/policy.c \
	src/cli/commands/policy_ask.c \
	src/cli/commands/policy_check.c \
	src/cli/commands/policy_list.c \
	src/cli/commands/policy_log.c
libkitbox_a_SOURCES += \
	src/cli/commands/secret.c src/cli/commands/secret.h \
	src/cli/commands/secret_set.c
libkitbox_a_SOURCES += \
	src/cli/commands/kit.c \
	src/cli/commands/kit_diff.c \
	src/cli/commands/kit_init.c \
	src/cli/commands/kit_inspect.c \
	src/cli/commands/kit_publish.c \
	src/cli/commands/kit_migrate.c \
	src/cli/commands/kit_validate.c
libkitbox_a_SOURCES += \
	src/cli/build_options.c src/cli/build_options.h \
	src/cli/commands/kit_build.c \
	src/cli/commands/space.c \
	src/cli/commands/template.c
libkitbox_a_SOURCES += src/cli/order.c src/cli/order.h
libkitbox_a_SOURCES += \
	src/cli/commands/kit_dev.c \
	src/cli/commands/kit_edit.c \
	src/cli/commands/kit_try.c \
	src/cli/kit_patch.c src/cli/kit_patch.h
