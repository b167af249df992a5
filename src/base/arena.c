#include "base/arena.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>

enum {
	ALIGNMENT = 8,
	CACHE_LINE = 64,
	BLOCK_SIZE = 16 * 1024,
	FIRST_LIST_CAPACITY = 2,
	LARGE_ARENA = 256 * 1024,
	KEPT_MEMORY = 8 * 1024 * 1024,
};

typedef struct Deferred {
	struct Deferred *next;
	GDestroyNotify destroy;
	void *data;
} Deferred;

typedef struct Block {
	struct Block *next;
	size_t size;
	char data[];
} Block;

struct Arena {
	Block *blocks;
	Deferred *deferred;
	char *unused;
	size_t left;
	size_t size; /* of all its blocks */
};

Arena *arena_new(void)
{
	return g_new0(Arena, 1);
}

void arena_free(Arena *arena)
{
	if (!arena)
		return;
	for (const Deferred *item = arena->deferred; item; item = item->next)
		item->destroy(item->data);
	while (arena->blocks) {
		Block *block = arena->blocks;
		arena->blocks = block->next;
		g_free(block);
	}
	g_free(arena);
}

/* By default malloc gives a freed arena's pages back, and the next one faults them in again. */
static void keep_freed_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, KEPT_MEMORY / 2);
	mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);
}

static char *add_block(Arena *arena, size_t size)
{
	Block *block = g_malloc(sizeof(Block) + size);
	if (arena->size < LARGE_ARENA && arena->size + size >= LARGE_ARENA)
		keep_freed_memory();
	arena->size += size;
	block->size = size;
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

static void *take(Arena *arena, size_t size)
{
	size = (MAX(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (size > arena->left) {
		/* A block of its own keeps the rest of the current one in use. */
		if (size > BLOCK_SIZE / 4)
			return add_block(arena, size);
		arena->unused = add_block(arena, BLOCK_SIZE);
		arena->left = BLOCK_SIZE;
	}
	void *memory = arena->unused;
	arena->unused += size;
	arena->left -= size;
	return memory;
}

void *arena_alloc(Arena *arena, size_t size)
{
	return memset(take(arena, size), 0, size);
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
	if (!text)
		return NULL;
	char *copy = memcpy(take(arena, length + 1), text, length);
	copy[length] = '\0';
	return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
	return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

const char **arena_strdupv(Arena *arena, const char *const *strings)
{
	if (!strings)
		return NULL;
	size_t count = g_strv_length((char **)strings);
	const char **copy = arena_alloc(arena, (count + 1) * sizeof(char *));
	for (size_t i = 0; i < count; i++)
		copy[i] = arena_strdup(arena, strings[i]);
	return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return arena_strdup(arena, text);
}

void arena_prefetch(const Arena *arena)
{
	if (arena->size >= LARGE_ARENA)
		return;
	for (const Block *block = arena->blocks; block; block = block->next)
		for (size_t at = 0; at < block->size; at += CACHE_LINE)
			__builtin_prefetch(block->data + at);
}

void arena_defer(Arena *arena, GDestroyNotify destroy, void *data)
{
	Deferred *item = arena_make(arena, Deferred);
	*item = (Deferred){ arena->deferred, destroy, data };
	arena->deferred = item;
}

void *arena_list_grow(Arena *arena, void *list, size_t item_size)
{
	ARENA_LIST(char) view;
	memcpy(&view, list, sizeof(view));

	/* The capacity is always a power of two, so it need not be stored. */
	bool full = view.count >= FIRST_LIST_CAPACITY && (view.count & (view.count - 1)) == 0;
	if (full || !view.items) {
		char *items = take(arena, MAX(view.count * 2, FIRST_LIST_CAPACITY) * item_size);
		if (view.items)
			memcpy(items, view.items, view.count * item_size);
		view.items = items;
	}
	void *item = memset(view.items + view.count++ * item_size, 0, item_size);
	memcpy(list, &view, sizeof(view));
	return item;
}
