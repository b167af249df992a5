/* Beside the create form: the effective descriptor against the defaults, and the access it gives.
 */
#pragma once

#include "core/kit/values.h"
#include "tui/views/kit_shelf.h"

typedef struct CreatePreview CreatePreview;

CreatePreview *create_preview_new(App *app);
void create_preview_free(CreatePreview *preview);

/* Shows the diagnostics instead if a kit is broken. Scrolls to what @argument (or NULL) changes. */
void create_preview_update(CreatePreview *preview, KitShelf *shelf, const char *const *references,
			   const KitValues *values, const char *argument);

void create_preview_keys(CreatePreview *preview, Keys *keys);
void create_preview_draw(CreatePreview *preview, Canvas canvas);
