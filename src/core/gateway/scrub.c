#include "core/gateway/scrub.h"

#include <glib.h>
#include <string.h>

typedef struct Target {
	struct Target *next;
	Slice secret;
	Slice placeholder;
	const char *found; /* its next place in the text at hand, or that text's end */
	char bytes[];
} Target;

struct Scrubber {
	Target *targets;
	Buffer held;
};

Scrubber *scrubber_new(void)
{
	return g_new0(Scrubber, 1);
}

void scrubber_free(Scrubber *scrubber)
{
	for (Target *target = scrubber->targets, *next = NULL; target; target = next) {
		next = target->next;
		g_free(target);
	}
	buffer_clear(&scrubber->held);
	g_free(scrubber);
}

void scrubber_add(Scrubber *scrubber, const char *secret, const char *placeholder)
{
	const size_t size = strlen(secret);
	const size_t placeholder_size = strlen(placeholder);
	if (size == 0)
		return;
	Target *target = g_malloc(sizeof *target + size + placeholder_size);
	target->next = scrubber->targets;
	target->secret = (Slice){ target->bytes, size };
	target->placeholder = (Slice){ target->bytes + size, placeholder_size };
	mempcpy(mempcpy(target->bytes, secret, size), placeholder, placeholder_size);
	scrubber->targets = target;
}

/* The first place from which the rest of the text is the start of a secret, or @end. */
static const char *find_unfinished(const Scrubber *scrubber, const char *start, const char *end)
{
	const char *first = end;
	for (const Target *target = scrubber->targets; target; target = target->next) {
		const Slice secret = target->secret;
		const char *at = end - MIN((size_t)(end - start), secret.size - 1);
		for (; at < first && (at = memchr(at, secret.data[0], (size_t)(first - at))); at++)
			if (memcmp(at, secret.data, (size_t)(end - at)) == 0)
				first = at;
	}
	return first;
}

/* The secret that comes first from @start on; of two at one place, the longer. */
static const Target *find_whole(Scrubber *scrubber, const char *start, const char *end)
{
	const Target *first = NULL;
	for (Target *target = scrubber->targets; target; target = target->next) {
		if (!target->found || target->found < start) {
			const char *found = memmem(start, (size_t)(end - start),
						   target->secret.data, target->secret.size);
			target->found = found ? found : end;
		}
		if (!first || target->found < first->found ||
		    (target->found == first->found && target->secret.size > first->secret.size))
			first = target;
	}
	return first;
}

/* Returns how much of @text was dealt with. */
static size_t replace(Scrubber *scrubber, Slice text, bool last, Buffer *output)
{
	if (text.size == 0)
		return 0;
	const char *at = text.data;
	const char *end = at + text.size;
	const char *safe = last ? end : find_unfinished(scrubber, at, end);
	for (Target *target = scrubber->targets; target; target = target->next)
		target->found = NULL;

	for (const Target *next; (next = find_whole(scrubber, at, end)) && next->found < safe;) {
		buffer_append(output, at, (size_t)(next->found - at));
		http_write_slice(output, next->placeholder);
		at = next->found + next->secret.size;
		if (at > safe)
			safe = find_unfinished(scrubber, at, end);
	}
	buffer_append(output, at, (size_t)(safe - at));
	return (size_t)(safe - text.data);
}

void scrubber_feed(Scrubber *scrubber, Slice piece, bool last, Buffer *output)
{
	Buffer *held = &scrubber->held;
	if (buffer_size(held) > 0) {
		http_write_slice(held, piece);
		buffer_consume(held, replace(scrubber, slice_of(held), last, output));
		return;
	}
	const size_t used = replace(scrubber, piece, last, output);
	if (used < piece.size)
		buffer_append(held, piece.data + used, piece.size - used);
}

void scrubber_apply(Scrubber *scrubber, Slice text, Buffer *output)
{
	replace(scrubber, text, true, output);
}

void scrubber_apply_to_tail(Scrubber *scrubber, Buffer *text, size_t offset)
{
	auto_buffer Buffer clean = { 0 };
	const size_t size = buffer_size(text) - offset;
	if (size == 0)
		return;
	scrubber_apply(scrubber, (Slice){ buffer_data(text) + offset, size }, &clean);
	text->end -= size;
	http_write_slice(text, slice_of(&clean));
}
