#include "tui/widgets/sparkline.h"

enum {
	STEPS = u'█' - u'▁',
};

bool sparkline_draw(Canvas line, const unsigned *values)
{
	const int count = line.width;
	uint64_t most = 0;

	for (int i = 0; i < count; i++)
		most = MAX(most, values[i]);
	const uint64_t scale = MAX(most, STEPS); /* so that a trickle does not look like a flood */
	for (int i = 0; i < count; i++) {
		const uint64_t value = values[i];
		const uint64_t step = (value * STEPS + scale - 1) / scale;
		canvas_put(&line, value ? ROLE_ACCENT : ROLE_BORDER, (gunichar)(u'▁' + step));
	}
	return most > 0;
}
