#include "backend/guest/survey.h"

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <unistd.h>

enum {
	NANOSECONDS = 1000000000,
	OPEN_DIRECTORIES = 32,
};

/* nftw() passes no data along. */
static const Message *asked;
static dev_t device;

static int visit(const char *path, const struct stat *status, int type, struct FTW *place)
{
	if (type == FTW_NS || type == FTW_DNR)
		_exit(SURVEY_FAILED);
	if (type == FTW_D) {
		if (place->level == 0)
			device = status->st_dev;
		/* A volume outlives the sandbox. */
		return status->st_dev == device ? FTW_CONTINUE : FTW_SKIP_SUBTREE;
	}
	for (const char *skip = NULL; (skip = message_next(asked, "skip", skip));)
		if (strcmp(skip, path) == 0)
			return FTW_CONTINUE;
	if (status->st_ctim.tv_sec * NANOSECONDS + status->st_ctim.tv_nsec >
	    message_number(asked, "since", -1))
		_exit(SURVEY_CHANGED);
	return FTW_CONTINUE;
}

void survey_run(const Message *request)
{
	close_range(STDERR_FILENO + 1, ~0U, 0);
	asked = request;
	const char *top = message_field(request, "survey");
	if (access(top, F_OK) < 0 && errno == ENOENT)
		_exit(SURVEY_UNCHANGED);
	_exit(nftw(top, visit, OPEN_DIRECTORIES, FTW_PHYS | FTW_ACTIONRETVAL) == 0
		      ? SURVEY_UNCHANGED
		      : SURVEY_FAILED);
}
