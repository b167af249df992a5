#include "backend/share/notices.h"

#include <glib.h>

#include <stdbool.h>
#include <string.h>

#include "backend/channel/notice.h"

enum {
	ROUNDS = 3,
	LAST_ROUND = ROUNDS - 1,
	FLOOD = 8192, /* notices that are due; the guest would take a third of a second over them */
	GAP_MS = 20,  /* between batches, so that a file that never rests costs the guest little */
	MAX_NAMES = 32, /* of one inode; only names that come and go all the time reach it */
};

/*
 * A notice can overtake an older reply that the guest has not yet acted on, so it is given again.
 * That is cheap: the first makes the guest forget all that is not in use.
 */
static const int64_t round_delays_ms[ROUNDS] = { 0, 300, 3000 };

typedef struct {
	uint64_t directory;
	char text[];
} Name;

typedef struct {
	uint64_t inode;
	GQueue names;
	unsigned round;
	int64_t due_ms;
	GList link;
} Notice;

static GHashTable *by_inode;
static GQueue rounds[ROUNDS];
static int64_t quiet_until_ms;
static bool flooded; /* and the guest was told so */

static int64_t now_ms(void)
{
	return g_get_monotonic_time() / 1000;
}

static void notice_free(void *data)
{
	Notice *notice = data;
	g_queue_unlink(&rounds[notice->round], &notice->link);
	g_queue_clear_full(&notice->names, g_free);
	g_free(notice);
}

static void schedule(Notice *notice, unsigned round)
{
	g_queue_unlink(&rounds[notice->round], &notice->link);
	notice->round = round;
	notice->due_ms = now_ms() + round_delays_ms[round];
	g_queue_push_tail_link(&rounds[round], &notice->link);
}

static Notice *make_due(uint64_t inode, unsigned round)
{
	if (!by_inode)
		by_inode = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, notice_free);
	Notice *notice = g_hash_table_lookup(by_inode, &inode);
	if (!notice) {
		notice = g_new(Notice, 1);
		*notice = (Notice){ inode, .round = LAST_ROUND, .link = { notice } };
		g_queue_push_tail_link(&rounds[LAST_ROUND], &notice->link);
		g_hash_table_insert(by_inode, &notice->inode, notice);
	}
	if (notice->round > round || notice->round == LAST_ROUND)
		schedule(notice, round);
	return notice;
}

void notices_add_late(uint64_t inode)
{
	make_due(inode, LAST_ROUND);
}

void notices_add(uint64_t inode)
{
	make_due(inode, 0);
}

void notices_add_name(uint64_t inode, uint64_t directory, const char *name)
{
	Notice *notice = make_due(inode, 0);
	Name *added = g_malloc(sizeof *added + strlen(name) + 1);
	added->directory = directory;
	g_stpcpy(added->text, name);
	g_queue_push_tail(&notice->names, added);
	if (notice->names.length > MAX_NAMES)
		g_free(g_queue_pop_head(&notice->names));
}

void notices_drop(uint64_t inode)
{
	if (by_inode)
		g_hash_table_remove(by_inode, &inode);
}

int notices_delay(void)
{
	int64_t due_ms = INT64_MAX;
	for (size_t i = 0; i < ROUNDS; i++)
		if (rounds[i].head)
			due_ms = MIN(due_ms, ((const Notice *)rounds[i].head->data)->due_ms);
	if (due_ms == INT64_MAX)
		return -1;
	const int64_t delay = MAX(due_ms, quiet_until_ms) - now_ms();
	return (int)MAX(delay, 0);
}

static char *put(char *at, uint64_t inode, uint64_t directory, const char *name)
{
	return g_stpcpy(mempcpy(at, &(NoticeHeader){ inode, directory }, sizeof(NoticeHeader)),
			name) +
	       1;
}

static char *give(char *at, Notice *notice)
{
	if (!notice->names.head)
		at = put(at, notice->inode, 0, "");
	for (const GList *each = notice->names.head; each; each = each->next) {
		const Name *name = each->data;
		at = put(at, notice->inode, name->directory, name->text);
	}
	if (notice->round < LAST_ROUND)
		schedule(notice, notice->round + 1);
	else
		notices_drop(notice->inode);
	return at;
}

size_t notices_take(char *batch)
{
	const char *last =
		batch + NOTICE_BATCH_SIZE - MAX_NAMES * (sizeof(NoticeHeader) + NAME_MAX + 1);
	const int64_t now = now_ms();
	char *at = batch;

	/* The notices still follow, for what is in use and what the guest looks up meanwhile. */
	if (!flooded && rounds[0].length >= FLOOD)
		at = put(at, NOTICE_FLOOD, 0, "");
	flooded = at > batch || (flooded && rounds[0].length > 0);
	for (size_t i = 0; i < ROUNDS; i++)
		for (Notice *notice = NULL; at <= last &&
					    (notice = g_queue_peek_head(&rounds[i])) &&
					    notice->due_ms <= now;)
			at = give(at, notice);
	quiet_until_ms = at <= last ? now + GAP_MS : 0;
	return at - batch;
}
