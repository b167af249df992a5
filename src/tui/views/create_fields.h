/* The fields of the create form: which there are, whether they are right, and what they ask for. */
#pragma once

#include "core/sandbox/request.h"
#include "tui/views/kit_shelf.h"
#include "tui/widgets/form.h"

/* What the fields say. It outlives them, and so can go to a task. */
typedef struct {
	Arena *arena;
	SandboxRequest request; /* with its variables as they were typed */
	const char *const *env_files;
} CreateAnswers;

/* The start of the struct of the view that holds the form. */
typedef struct {
	View view;
	Form *form;
	KitShelf *shelf;
	GPtrArray *references;	/* the workload, then the mixins; NULL-terminated */
	KitValues *preset;	/* the arguments' values, exactly */
	CreateAnswers *answers; /* NULL from an edit until the next update */
	const FormSpec *own;	/* a field of the view's, marked with N_(); or NULL */
	const char *button;
	void (*submit)(void *view);
	bool declared, unfolded;
	void (*waiting)(void *view); /* for the kits to load; or NULL */
	bool seeking_argument;	     /* the focus goes to the first one, once there is one */
} CreateFields;

/* @changed is the form's, and calls create_fields_follow(). */
void create_fields_init(CreateFields *fields, void (*changed)(void *view, FormField *field));
void create_fields_clear(CreateFields *fields);

/* Declares the fields for the present references, with the arguments of the kits loaded so far. */
void create_fields_declare(CreateFields *fields);

/* The next update declares and reads the fields again. */
void create_fields_outdate(void *self);

/* Brings the fields and their answers up to date. False if they were. */
bool create_fields_update(CreateFields *fields);

/* Chooses a clone or a worktree, as @setup has, for the workspace that is filled in. */
void create_fields_copy_mode(CreateFields *fields, const WorkspaceSetup *setup);

/* Takes note of an edit of @field. */
void create_fields_follow(CreateFields *fields, FormField *field);

/*
 * What the fields say; or NULL, with the focus on the first fault, which the status line names.
 * While kits load it is NULL too, and @again is called once they have.
 */
CreateAnswers *create_fields_accept(CreateFields *fields, void (*again)(void *view));
void create_answers_free(CreateAnswers *answers);

/* Reads the variables' values into the request, which is then whole. It may block. */
bool create_answers_load(CreateAnswers *answers, GError **error);

/* Appends the options that the request's own command line lacks. */
void create_answers_add_options(const CreateAnswers *answers, GString *command);
