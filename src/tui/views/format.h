/* Values as the views show them. The caller frees each result. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* @time is in microseconds since the epoch: "14:02:11" if that is today, and otherwise the date. */
char *format_time(int64_t time);

/* With the date and the time. */
char *format_date(int64_t time);

/* With "~" for the home directory. */
char *format_path(const char *path);

/* The other way round, as a shell would read it. */
char *format_expand_home(const char *path);

char *format_size(uint64_t bytes);

/* @duration is in microseconds: "35 ms", "4.2 s" or "3 min". */
char *format_duration(int64_t duration);
