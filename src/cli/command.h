/* A command is one table row and one function. Parsing and help both read these tables. */
#pragma once

#include "base/job.h"

typedef struct {
	const char *name;    /* without the dashes; NULL ends a table */
	char letter;	     /* 0 for none */
	const char *value;   /* what help calls its value, such as "NAME"; NULL for a switch */
	const char *help;    /* marked with N_(); NULL hides the option */
	bool repeatable;     /* otherwise a second, different value is refused */
	const char *means;   /* of another spelling: the name of the option that it is read as */
	const char *implies; /* the value that this switch then gives that option */
	const char *refusal; /* of what kitbox leaves out: one line on why, marked with N_() */
} Option;

typedef struct Command Command;

/* One command line, parsed. Its strings are borrowed from argv. */
typedef struct {
	const Command *command;
	char *path;		 /* such as "kitbox policy allow" */
	const char **args;	 /* the operands, NULL-terminated */
	unsigned arg_count;	 /* within the command's limits */
	const char *const *tail; /* see CommandTail; NULL-terminated, and may be empty */
	int exit_code;		 /* set it to end with something other than 0, or 1 on failure */
	GHashTable *values;	 /* private */
} Call;

/* Which words a command hands on unread. */
typedef enum {
	TAIL_NONE,
	TAIL_AFTER_DASHES,   /* those after "--" */
	TAIL_AFTER_OPERANDS, /* also all from the first word past max_args that is not an option */
	TAIL_ALL,	     /* every word after the command's name */
} CommandTail;

enum {
	COMMAND_OPTION_SETS = 12,
	ARGS_ANY = 1 << 30,
	EXIT_NOT_RUN = 125, /* kitbox could not run a command in a sandbox */
};

struct Command {
	const char *name;     /* NULL ends a table */
	const char *operands; /* for help, such as "SANDBOX [PATH...]" */
	const char *summary;  /* one line, marked with N_(); NULL hides the command */
	const char *details;  /* further paragraphs, marked with N_() */
	const char *alias;
	unsigned min_args;
	unsigned max_args;
	CommandTail tail;
	const Option *options[COMMAND_OPTION_SETS];
	/* An error that it sets is printed for it; it may also fail with none, having said why. */
	bool (*run)(Call *call, GError **error);
	int failure_code;	    /* the exit code if that fails, unless it is 1 */
	const Command *subcommands; /* a group has these in place of run */
};

/* The program itself, as the group of all top-level commands. */
const Command *command_root(void);

/* Whether the program was started through a link called sbx, and so by one of sbx's clients. */
bool command_is_sbx(void);

/* Every Option that @command takes, hidden ones and those of all commands included. */
GPtrArray *command_options(const Command *command);

/* A command that kitbox leaves out. Whatever follows its name, it fails with the line @why. */
#define COMMAND_LEFT_OUT(word, why)                                                                \
	{                                                                                          \
		.name = (word), .details = (why), .tail = TAIL_ALL, .run = command_refuse          \
	}
bool command_refuse(Call *call, GError **error);

/*
 * Parses the NULL-terminated @words, which follow the program's name. The call's command is a group
 * if they end at one. Operands are not counted when --help is given.
 */
Call *call_parse(const Command *root, const char *const *words, GError **error);

/*
 * The same for a line that is still being typed, passing over its mistakes. *@awaited is the option
 * whose value comes next, or NULL. The call's tail is NULL unless the line has reached it.
 */
Call *call_parse_start(const Command *root, const char *const *words, const Option **awaited);

void call_free(Call *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Call, call_free)

/* Whether the option called @name was given. */
bool call_has(const Call *call, const char *name);

/* Whether that switch was given as --NAME=false. */
bool call_is_off(const Call *call, const char *name);

/* Its value, or NULL. */
const char *call_value(const Call *call, const char *name);

/* All its values in order, NULL-terminated. Never NULL. */
const char *const *call_values(const Call *call, const char *name);

/* The same, each split at its commas. Space around a part is dropped, and so is an empty one. */
char **call_list(const Call *call, const char *name);

/* Refuses a value that help's name for it, such as "allow|deny", does not list. */
bool call_check_choice(const Call *call, const char *name, GError **error);

/* Sets the variables that --app-name and --offline stand for. */
bool call_set_variables(const Call *call, GError **error);

/* Reads its value as a whole number up to @most. Leaves *@number alone if it was not given. */
bool call_number(const Call *call, const char *name, unsigned most, unsigned *number,
		 GError **error);
