libkitbox_a_SOURCES += \
	src/cli/call.c src/cli/command.h \
	src/cli/commands.c src/cli/commands.def \
	src/cli/help.c src/cli/help.h \
	src/cli/kit_args.c src/cli/kit_args.h \
	src/cli/output.c src/cli/output.h \
	src/cli/progress.c src/cli/progress.h

libkitbox_a_SOURCES += src/cli/commands/program.c
