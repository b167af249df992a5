/* One file of an environment, for the code that decodes it. */
#pragma once

#include "core/environment/environment.h"
#include "core/kit/decoder.h"

typedef struct {
	Decoder decoder;
	Env *env;
	const EnvFile *file;
} Document;

Document document_of(Env *env, const EnvFile *file);

/* Where @place, which is present, stands. */
Origin document_origin(const Document *document, const Place *place);

/* Sets *@origin to that of @key in @map, if it is given there. */
void document_note_origin(const Document *document, const Place *map, const char *key,
			  Origin *origin);

/* @path as an absolute one. It starts at the file's directory, or with "~/" at the user's. */
const char *document_path(const Document *document, const char *path);

/* Reports @problem at @place, and frees it. True if it is NULL. */
bool document_check(const Document *document, const Place *place, GError *problem);

/* The file's tree, with each ${{ env }} reference replaced. NULL if it is too large. */
const YamlNode *document_expand(const Document *document);

/* Checks the tree at @root, and lays it over what the earlier files said. */
void document_decode(const Document *document, const Place *root);

/* The parts of that which concern credentials. */
void document_decode_options(const Document *document, const Place *place);
void document_decode_secrets(const Document *document, const Place *secrets);
void document_decode_registries(const Document *document, const Place *registries);
void document_decode_bindings(const Document *document, const Place *bindings);

void documents_report(const Env *env, DiagnosticLevel level, const Origin *origin,
		      const char *message);

/* True if no file has an error. Otherwise sets @error to all of them. */
bool documents_check(const Env *env, GError **error);
