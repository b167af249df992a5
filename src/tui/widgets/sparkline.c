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
	for (int i = 0; i < count; i++) {
		const uint64_t value = values[i];
		const uint64_t step = value ? (value * STEPS + most - 1) / most : 0;
		canvas_put(&line, value ? ROLE_ACCENT : ROLE_BORDER, (gunichar)(u'▁' + step));
	}
	return most > 0;
}
