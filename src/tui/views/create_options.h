/* The create form's rarer fields, which a button unfolds. With them it has every flag of create. */
#pragma once

#include "tui/views/create_fields.h"

void create_options_declare(CreateFields *fields);

/* Judges the fields, and adds what they say to @answers. */
void create_options_read(CreateFields *fields, CreateAnswers *answers);
