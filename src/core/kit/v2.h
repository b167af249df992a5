/* The parts of the v1 and v2 schemas, which differ only in their spelling. */
#pragma once

#include "core/kit/schema.h"

/* A descriptor's fields, under the names of v2. A list that has several spellings has one each. */
typedef struct {
	Place allow[2], deny[2], ports[3];
	Place install, startup, files;
	Place volumes, tmpfs;
	Place sandbox, agent;
	Place content, memory, filename;
	Place credentials;
	bool privileged;
	/* What v1 makes credentials of. */
	Place service_domains, service_auth, egress, secrets, oauth, proxy_managed;
} V2Spec;

/* Decodes the expanded @root. */
void v2_decode_spec(const Decoder *decoder, const Place *root, V2Spec *spec);

/* Adds the image, launch and resources of a "sandbox" block, and notes its file name in @spec. */
void v2_declare_sandbox(Builder *builder, const Place *place, V2Spec *spec);

/* Adds the hooks, setup.files and the files/ tree. */
void v2_declare_setup(Builder *builder, const V2Spec *spec);

void v2_declare_credentials(Builder *builder, const V2Spec *spec);

/*
 * In v2_relatives.c. The name, the parent and the mixins are needed to load a kit, so the @values
 * that they use are fixed in its source, and hold whenever that is decoded again.
 */
void v2_fix_early_values(Kit *kit, const KitValues *values);

/* The text of such a field, with those values or else the defaults. NULL if one is lacking. */
const char *v2_early_text(const Kit *kit, const YamlNode *node);

void v2_add_part(Kit *kit, KitPartRole role, const Place *place);

/* Reports each field that the kit sets although a kit that it extends has it under "locked". */
void v2_check_locks(const Decoder *decoder);
