/* Kits by reference, each loaded once and in the background, and those found nearby. */
#pragma once

#include "core/kit/kit.h"
#include "tui/view.h"
#include "tui/widgets/menu.h"

/* How it came to be on the shelf, in the order of listing. */
typedef enum {
	SHELF_TYPED,
	SHELF_HERE,
	SHELF_RECENT, /* a sandbox was made from it */
	SHELF_BUILT_IN,
	SHELF_CACHED,
} ShelfPlace;

typedef struct {
	char *reference;
	ShelfPlace place;
	Kit *kit; /* NULL if it is broken */
	Diagnostics *diagnostics;
	GError *error;
} ShelvedKit;

typedef struct KitShelf KitShelf;

/* Starts looking under the current directory. @loaded, if any, is called whenever kits arrive. */
KitShelf *kit_shelf_new(View *view, void (*loaded)(void *view));
void kit_shelf_free(KitShelf *shelf);

/* Reads every kit again. Each stays as it is until its new form arrives. */
void kit_shelf_reload(KitShelf *shelf);

/* NULL until it has loaded, which this starts. The result lives as long as the shelf. */
const ShelvedKit *kit_shelf_get(KitShelf *shelf, const char *reference);

/* The ShelvedKits in order, borrowed. */
GPtrArray *kit_shelf_list(const KitShelf *shelf);

/* A reference that reaches the kit of @source from the current directory. */
char *kit_shelf_reference(const KitSource *source);

/* Adds the known workloads, or all other kits, but for those in @except (which may be NULL). */
void kit_shelf_offer(const KitShelf *shelf, Menu *menu, bool workloads, const char *const *except);

/* The reference of the example that ships with kitbox, or NULL if it is not installed. */
char *kit_shelf_example(void);
