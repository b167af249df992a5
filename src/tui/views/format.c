#include "tui/views/format.h"

#include <string.h>
#include <time.h>

static struct tm local_time(int64_t time)
{
	const time_t seconds = time / G_USEC_PER_SEC;
	struct tm parts = { 0 };
	localtime_r(&seconds, &parts);
	return parts;
}

char *format_time(int64_t time)
{
	const struct tm then = local_time(time);
	const struct tm now = local_time(g_get_real_time());

	if (then.tm_yday == now.tm_yday && then.tm_year == now.tm_year)
		return g_strdup_printf("%02d:%02d:%02d", then.tm_hour, then.tm_min, then.tm_sec);
	return g_strdup_printf("%02d-%02d-%02d", then.tm_year % 100, then.tm_mon + 1, then.tm_mday);
}

char *format_date(int64_t time)
{
	const struct tm then = local_time(time);
	char text[sizeof "2000-01-01 00:00:00"] = "";
	return g_strndup(text, strftime(text, sizeof text, "%F %T", &then));
}

char *format_path(const char *path)
{
	const char *home = g_get_home_dir();
	const char *rest = g_str_has_prefix(path, home) ? path + strlen(home) : NULL;
	return rest && (*rest == '/' || !*rest) ? g_strconcat("~", rest, NULL) : g_strdup(path);
}

char *format_expand_home(const char *path)
{
	const bool at_home = path[0] == '~' && (!path[1] || strchr("/:", path[1]));
	return at_home ? g_strconcat(g_get_home_dir(), path + 1, NULL) : g_strdup(path);
}

char *format_size(uint64_t bytes)
{
	return g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
}

char *format_duration(int64_t duration)
{
	if (duration < G_TIME_SPAN_SECOND)
		return g_strdup_printf(_("%d ms"), (int)(duration / G_TIME_SPAN_MILLISECOND));
	if (duration < 2 * G_TIME_SPAN_MINUTE)
		return g_strdup_printf(_("%.1f s"), (double)duration / G_TIME_SPAN_SECOND);
	return g_strdup_printf(_("%ld min"), (long)(duration / G_TIME_SPAN_MINUTE));
}
