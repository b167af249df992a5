/* The fields of the create form: which there are, whether they are right, and what they ask for. */
#pragma once

#include "core/sandbox/request.h"
#include "tui/views/kit_shelf.h"
#include "tui/widgets/form.h"

/* The start of the struct of the view that holds the form. */
typedef struct {
	View view;
	Form *form;
	KitShelf *shelf;
	GPtrArray *references; /* the workload, then the mixins; NULL-terminated */
	KitValues *preset;     /* the arguments' values, exactly */
	void (*submit)(void *view);
} CreateFields;

/* What the fields say. It outlives them, and so can go to a task. */
typedef struct {
	Arena *arena;
	SandboxRequest request;
} CreateAnswers;

/* Declares the fields for the present references, with the arguments of the kits loaded so far. */
void create_fields_declare(CreateFields *fields);

/* Chooses a clone or a worktree, as @setup has, for the workspace that is filled in. */
void create_fields_copy_mode(CreateFields *fields, const WorkspaceSetup *setup);

/* Takes an edit of @field into the references. True if the fields must be declared again. */
bool create_fields_follow(CreateFields *fields, FormField *field);

/* Judges every field, and returns what they say. */
CreateAnswers *create_fields_read(CreateFields *fields);
void create_answers_free(CreateAnswers *answers);
