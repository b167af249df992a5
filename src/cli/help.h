/* --help, made from the command table. */
#pragma once

#include "cli/command.h"

void help_print(const Call *call);

/* What follows the command's name in its usage line. */
char *help_synopsis(const Command *command);

/* Such as "-e, --env NAME...", with spaces in place of a letter that it lacks. */
char *help_option_form(const Option *option);

/* One line with the version, in the form that the program's name leads its reader to expect. */
void help_print_version(void);

/* The release of sbx whose commands kitbox takes. Its clients refuse one that is too old. */
#define SBX_RELEASE "v0.54.1"
