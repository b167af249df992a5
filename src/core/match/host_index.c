#include "core/match/host_index.h"

#include <fnmatch.h>
#include <string.h>

/*
 * A glob is filed under the labels that follow its last wildcard. What precedes them is kept with
 * slashes for dots, so that fnmatch() keeps each wildcard within its label.
 */
typedef struct Entry {
	struct Entry *next;
	const void *value;
	uint16_t port;
	bool deep;	 /* it starts with "**.", which is not part of @head */
	unsigned labels; /* in @head */
	char head[];
} Entry;

typedef struct {
	Address address;
	uint32_t bits;
} Range;

struct HostIndex {
	GPtrArray *entries;
	Entry *all;
	/* Each of these maps to the first Entry of a list. */
	GHashTable *names;
	GHashTable *globs;
	GHashTable *ranges;
	GByteArray *range_sizes; /* the values of Range.bits in use */
};

static guint range_hash(gconstpointer key)
{
	const Range *range = key;
	guint hash = range->bits;
	for (size_t i = 0; i < sizeof range->address.bytes; i++)
		hash = hash * 257 + range->address.bytes[i];
	return hash;
}

static gboolean range_equal(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, sizeof(Range)) == 0;
}

HostIndex *host_index_new(void)
{
	HostIndex *index = g_new0(HostIndex, 1);
	index->entries = g_ptr_array_new_with_free_func(g_free);
	index->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	index->globs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	index->ranges = g_hash_table_new_full(range_hash, range_equal, g_free, NULL);
	index->range_sizes = g_byte_array_new();
	return index;
}

void host_index_free(HostIndex *index)
{
	g_ptr_array_unref(index->entries);
	g_hash_table_unref(index->names);
	g_hash_table_unref(index->globs);
	g_hash_table_unref(index->ranges);
	g_byte_array_unref(index->range_sizes);
	g_free(index);
}

/* Takes @key. */
static void file_entry(GHashTable *table, void *key, Entry *entry)
{
	entry->next = g_hash_table_lookup(table, key);
	g_hash_table_insert(table, key, entry);
}

static void file_glob(HostIndex *index, const char *glob, Entry *entry)
{
	entry->deep = g_str_has_prefix(glob, "**.");
	const char *start = entry->deep ? glob + strlen("**.") : glob;
	const char *tail = start;
	while (strpbrk(tail, "*?[")) {
		tail = strchrnul(tail, '.');
		memcpy(entry->head, start, (size_t)(tail - start));
		entry->labels++;
		tail += *tail == '.';
	}
	g_strdelimit(entry->head, ".", '/');
	file_entry(index->globs, g_strdup(tail), entry);
}

static void file_range(HostIndex *index, const HostPattern *pattern, Entry *entry)
{
	const Range range = { pattern->address, pattern->bits };
	file_entry(index->ranges, g_memdup2(&range, sizeof range), entry);

	GByteArray *sizes = index->range_sizes;
	const guint8 bits = (guint8)pattern->bits;
	if (sizes->len == 0 || !memchr(sizes->data, bits, sizes->len))
		g_byte_array_append(sizes, &bits, 1);
}

void host_index_add(HostIndex *index, const HostPattern *pattern, const void *value)
{
	Entry *entry = g_malloc0(sizeof *entry + strlen(pattern->name) + 1);
	entry->value = value;
	entry->port = pattern->port;
	g_ptr_array_add(index->entries, entry);

	switch (pattern->kind) {
	case PATTERN_NAME:
		file_entry(index->names, g_strdup(pattern->name), entry);
		break;
	case PATTERN_GLOB:
		file_glob(index, pattern->name, entry);
		break;
	case PATTERN_RANGE:
		file_range(index, pattern, entry);
		break;
	case PATTERN_ALL:
		entry->next = index->all;
		index->all = entry;
		break;
	}
}

static bool covers_port(const Entry *entry, uint16_t port)
{
	return entry->port == 0 || entry->port == port;
}

static void visit_list(const Entry *entry, HostPatternKind kind, uint16_t port, HostVisitor *visit,
		       void *data)
{
	for (; entry; entry = entry->next)
		if (covers_port(entry, port))
			visit(kind, entry->value, data);
}

/* @starts has the offset of each of the first @count labels of @name, and of the one after. */
static bool head_matches(const Entry *entry, const char *name, const uint8_t *starts,
			 unsigned count)
{
	if (entry->deep ? count <= entry->labels : count != entry->labels)
		return false;
	if (entry->labels == 0 || strcmp(entry->head, "*") == 0)
		return true;

	char head[HOST_NAME_SIZE];
	const size_t first = starts[count - entry->labels];
	g_strlcpy(head, name + first, starts[count] - first);
	return fnmatch(entry->head, g_strdelimit(head, ".", '/'), FNM_PATHNAME) == 0;
}

static void match_globs(const HostIndex *index, const Host *host, HostVisitor *visit, void *data)
{
	uint8_t starts[HOST_NAME_SIZE / 2 + 1] = { 0 };
	const char *tail = host->name;
	for (unsigned count = 1; *tail; count++) {
		tail = strchrnul(tail, '.');
		starts[count] = (uint8_t)(tail + 1 - host->name);
		tail += *tail == '.';
		for (const Entry *entry = g_hash_table_lookup(index->globs, tail); entry;
		     entry = entry->next)
			if (covers_port(entry, host->port) &&
			    head_matches(entry, host->name, starts, count))
				visit(PATTERN_GLOB, entry->value, data);
	}
}

void host_index_match_endpoint(const HostIndex *index, const Endpoint *endpoint, HostVisitor *visit,
			       void *data)
{
	/* An IPv6 range such as ::/0 says nothing about IPv4. */
	const unsigned least = address_is_v4(&endpoint->address) ? ADDRESS_V4_OFFSET : 0;
	for (guint i = 0; i < index->range_sizes->len; i++) {
		const unsigned bits = index->range_sizes->data[i];
		const Range range = { address_mask(&endpoint->address, bits), bits };
		if (bits >= least)
			visit_list(g_hash_table_lookup(index->ranges, &range), PATTERN_RANGE,
				   endpoint->port, visit, data);
	}
}

void host_index_match(const HostIndex *index, const Host *host, HostVisitor *visit, void *data)
{
	visit_list(index->all, PATTERN_ALL, host->port, visit, data);
	if (host->is_address) {
		host_index_match_endpoint(index, &(Endpoint){ host->address, host->port }, visit,
					  data);
		return;
	}
	visit_list(g_hash_table_lookup(index->names, host->name), PATTERN_NAME, host->port, visit,
		   data);
	match_globs(index, host, visit, data);
}
