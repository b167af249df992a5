/* The parts of the v3 schema. */
#pragma once

#include "core/kit/schema.h"

/*
 * If the kit's text is a Dockerfile with a "# kit:" block, sets its recipe and returns the block as
 * YAML, each line and column where it was. Otherwise NULL.
 */
const char *v3_split_comment_form(Kit *kit);

/* Checks the choice of recipe, and reads it. */
void v3_decode_recipe(const Decoder *decoder, Kit *kit);

/* Adds the kit's layer, and the copies of its sources that an image would hold. */
void v3_declare_recipe(Builder *builder);

/* Adds a file to the kit's staging directory and returns its path. */
const char *v3_stage(Builder *builder, const Place *place, const char *name, const char *text);

/* Decodes the "kits" list into @kit's parts, and checks it against them once they are loaded. */
void v3_decode_members(const Decoder *decoder, const Place *list, Kit *kit);
void v3_check_members(const Decoder *decoder);

/* Notes the features that the "capabilities" list asks for, and reads the files that it names. */
void v3_survey_capabilities(const Decoder *decoder, const Place *list, Kit *kit, bool optional);

/* Selects from that list what the runtime provides, and adds it. */
void v3_declare_capabilities(Builder *builder, const Place *list);

/* Checks one capability's expanded config, whose node may be absent, and adds it. */
typedef void V3Declare(Builder *builder, const Place *config);

V3Declare v3_declare_network, v3_declare_http_network, v3_declare_lifecycle;
V3Declare v3_declare_credential, v3_declare_ssh_agent;
V3Declare v3_declare_context, v3_declare_inline_context, v3_declare_skill_store, v3_declare_skill;
V3Declare v3_declare_sessions, v3_declare_terminal_sessions, v3_declare_acp;
V3Declare v3_declare_volume, v3_declare_host_mount, v3_declare_port, v3_declare_host_port;
V3Declare v3_declare_resources, v3_declare_dockerd, v3_declare_usb_device;

/* Adds a capability that the plan has no member for. */
void v3_declare_service(Builder *builder, const Place *config, const char *type);

/* Reports each null at or below @place, except in a credential file's structure. */
void v3_refuse_nulls(const Decoder *decoder, const Place *place);
