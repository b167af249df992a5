/* Memory that is freed all at once: cheap to take, and nothing in it needs an owner of its own. */
#pragma once

#include "base/error.h"

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Zeroed, and aligned for pointers, integers and doubles. */
void *arena_alloc(Arena *arena, size_t size);
#define arena_make(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))

/* Each copy of NULL is NULL. */
char *arena_strdup(Arena *arena, const char *text);
char *arena_strndup(Arena *arena, const char *text, size_t length);
const char **arena_strdupv(Arena *arena, const char *const *strings);
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Brings a small arena into the CPU's cache in one sweep, ahead of a walk along its pointers. */
void arena_prefetch(const Arena *arena);

/* Calls @destroy on @data when the arena is freed. */
void arena_defer(Arena *arena, GDestroyNotify destroy, void *data);

/* An array in an arena. It starts zeroed and grows only by arena_append(), which may move it. */
#define ARENA_LIST(Type)                                                                           \
	struct {                                                                                   \
		Type *items;                                                                       \
		size_t count;                                                                      \
	}

/* Adds a zeroed item to an ARENA_LIST and returns its address. */
#define arena_append(arena, list)                                                                  \
	((__typeof__((list)->items))arena_list_grow(arena, list, sizeof(*(list)->items)))
void *arena_list_grow(Arena *arena, void *list, size_t item_size);

/* Walks an ARENA_LIST with a pointer to each item. */
#define LIST_EACH(item, list)                                                                      \
	for (__typeof__(*(list).items) *item = (list).items;                                       \
	     (item) && (item) < (list).items + (list).count; (item)++)
