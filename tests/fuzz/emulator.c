/* A guest's output in the terminal pane, between resizes and scrolling. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "tui/widgets/emulator.h"

enum {
	SEPARATOR = 0xff, /* which no UTF-8 has; the next two bytes are the new size */
	MOST_WIDTH = 40,
	MOST_HEIGHT = 12,
};

static void discard(void *data, const char *bytes, size_t size)
{
}

static void draw(Emulator *emulator, Screen *screen, int width, int height)
{
	emulator_resize(emulator, width, height);
	emulator_draw(emulator, screen_begin(screen, width, height), 256, true);
	for (int i = 0; i < width * height; i++)
		if (screen->cells[i].character && !g_unichar_isprint(screen->cells[i].character))
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const Theme theme = theme_plain();
	g_autoptr(Screen) screen = screen_new(&theme);
	g_autoptr(Emulator) emulator = emulator_new(discard, NULL);
	const uint8_t *end = data + size;

	while (end - data > 2) {
		draw(emulator, screen, 1 + data[0] % MOST_WIDTH, 1 + data[1] % MOST_HEIGHT);
		emulator_scroll(emulator, data[1] / MOST_HEIGHT - MOST_HEIGHT);
		data += 2;
		const uint8_t *stop = memchr(data, SEPARATOR, (size_t)(end - data));
		emulator_feed(emulator, (const char *)data, (size_t)((stop ? stop : end) - data));
		draw(emulator, screen, screen->width, screen->height);
		data = stop ? stop + 1 : end;
	}
	return 0;
}
