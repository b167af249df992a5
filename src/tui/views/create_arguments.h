/* The create form's fields for kits' arguments. One that several kits declare is set once, or for
 * each. */
#pragma once

#include "tui/views/create_fields.h"

void create_arguments_declare(CreateFields *fields);

/* Takes note of an edit. True if the fields must be declared again. */
bool create_arguments_follow(CreateFields *fields, const FormField *field);

/* Judges the fields, and adds what they say to @values. */
void create_arguments_read(CreateFields *fields, KitValues *values);

/*
 * Takes @values, and puts them in the fields, now and as kits arrive. Returns the first that no
 * loaded kit declares, or NULL.
 */
const KitValue *create_arguments_preset(CreateFields *fields, KitValues *values);

/* For another form: a field for each argument of @kit, and whether they are fine, with their
 * values. */
void create_arguments_add(Form *form, const Kit *kit);
bool create_arguments_take(Form *form, KitValues *values);

/* The argument that @field asks for, or NULL. */
const KitArg *create_field_argument(const FormField *field);
