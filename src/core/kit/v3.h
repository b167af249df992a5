/* The parts of the v3 schema. */
#pragma once

#include "core/kit/builder.h"

/* Decodes the "args" map into @kit. */
void v3_decode_args(const Decoder *decoder, const Place *args, Kit *kit);

/* Selects from the "capabilities" list what the runtime provides, and adds it. */
void v3_declare_capabilities(Builder *builder, const Place *list);

/* Each checks one capability's expanded config, whose node may be absent, and adds it. */
void v3_declare_network(Builder *builder, const Place *config);
void v3_declare_lifecycle(Builder *builder, const Place *config);
