/* The schema versions. Nothing after them knows which version a kit has. */
#pragma once

#include "core/kit/builder.h"

struct KitSchema {
	/* Fills in @kit from its root: all that does not depend on the values given at create. */
	void (*decode)(const Decoder *decoder, Kit *kit);
	/* Adds the kit's variables. Every kit does so before any declares the rest. */
	void (*export_variables)(Builder *builder);
	/* Expands what the kit declares, checks it, and adds it. */
	void (*declare)(Builder *builder);
	/* Such kits compose by dependency and reference, rather than in the order given. */
	bool sorted;
};

extern const KitSchema kit_schema_v3;
extern const KitSchema kit_schema_v2; /* and v1 */

/* Decodes the "args" map into @kit. */
void schema_decode_args(const Decoder *decoder, const Place *args, Kit *kit);

/* Decodes a v3 credential's config or an item of a v2 list. False if it has no service. */
bool schema_decode_credential(const Builder *builder, const Place *place,
			      PlanCredential *credential);

/* Decodes an "oauth" map. A v1 kit's own one also names its service, which is returned. */
const char *schema_decode_oauth(const Decoder *decoder, const Place *place, PlanOauth *oauth);
