#include "tui/views/sandbox_pages.h"

#include "base/text.h"
#include "tui/app.h"
#include "tui/task.h"

enum {
	REREAD_MS = 250,  /* at the most, under a flood of changes */
	PATIENCE_MS = 80, /* for which the page before stays, so that moving does not flicker */
};

struct SandboxPages {
	View *view;
	Pane *pane;
	DetailPage page;
	char *id; /* of the sandbox asked for; NULL to ask afresh */
	int64_t asked_at;
	unsigned serial; /* of the latest reading */
	bool reading;
	bool foreign; /* the pane still shows another sandbox or page */
	bool stale;
};

typedef struct {
	SandboxPages *pages;
	unsigned serial;
	char *id;
	DetailPage page;
	Pane *pane;
} Reading;

SandboxPages *sandbox_pages_new(View *view, Pane *pane)
{
	const SandboxPages pages = { view, pane };
	return g_memdup2(&pages, sizeof pages);
}

void sandbox_pages_free(SandboxPages *pages)
{
	g_free(pages->id);
	g_free(pages);
}

DetailPage sandbox_pages_current(const SandboxPages *pages)
{
	return pages->page;
}

static bool read_page(void *data, Job *job, GError **error)
{
	const Reading *reading = data;
	g_autoptr(GError) failure = NULL;
	g_autoptr(Sandbox) sandbox = sandbox_load(reading->id, &failure);

	pane_failure(reading->pane, failure);
	if (sandbox && job_check(job, NULL))
		sandbox_detail_write(reading->pane, sandbox, reading->page, job);
	return true;
}

static void on_read(void *view, void *data)
{
	const Reading *reading = data;
	SandboxPages *pages = reading->pages;

	if (reading->serial != pages->serial)
		return;
	pane_copy(pages->pane, reading->pane);
	pages->reading = pages->foreign = false;
}

static void free_reading(void *data)
{
	Reading *reading = data;
	pane_free(reading->pane);
	g_free(reading->id);
	g_free(reading);
}

static void start_reading(SandboxPages *pages, const Sandbox *sandbox)
{
	static const TaskOps ops = { read_page, .done = on_read, .free = free_reading };
	const Reading reading = { pages, ++pages->serial, g_strdup(sandbox->id), pages->page,
				  pane_new() };

	pages->foreign = g_strcmp0(pages->id, sandbox->id) != 0;
	g_free(pages->id);
	pages->id = g_strdup(sandbox->id);
	pages->asked_at = g_get_monotonic_time();
	pages->reading = true;
	pages->stale = false;
	task_cancel_all(pages->view, &ops);
	task_start_quietly(pages->view, &ops, g_memdup2(&reading, sizeof reading));
}

static void turn_to(void *self, size_t page)
{
	SandboxPages *pages = self;

	pages->page = page % PAGES;
	g_clear_pointer(&pages->id, g_free);
	pane_rewind(pages->pane);
}

static void draw_tabs(SandboxPages *pages, Canvas corner)
{
	for (DetailPage page = PAGES; page-- > 0;) {
		const bool current = page == pages->page;
		g_autofree char *name = g_strdup_printf(" %s ", sandbox_detail_page_name(page));
		Canvas tab = canvas_take_right(&corner, text_width(name));
		canvas_on_click(tab, turn_to, pages, page);
		canvas_write(&tab, current ? ROLE_TAB : ROLE_MUTED, name);
	}
}

/* Whether @milliseconds have passed since the last reading began. If not, a frame comes then. */
static bool has_waited(const SandboxPages *pages, int milliseconds)
{
	const int64_t left = milliseconds - (g_get_monotonic_time() - pages->asked_at) / 1000;

	if (left > 0)
		app_redraw_after(pages->view->app, (unsigned)left);
	return left <= 0;
}

void sandbox_pages_show(SandboxPages *pages, const Sandbox *sandbox, Canvas box)
{
	if (g_strcmp0(pages->id, sandbox->id) != 0 ||
	    (pages->stale && !pages->reading && has_waited(pages, REREAD_MS)))
		start_reading(pages, sandbox);
	if (pages->foreign && has_waited(pages, PATIENCE_MS)) {
		pane_reset(pages->pane);
		canvas_notice(canvas_box(box, sandbox->name, false), ROLE_MUTED, _("Reading…"));
	}
	draw_tabs(pages, canvas_box_corner(box, ""));
}

void sandbox_pages_changed(SandboxPages *pages, ChangeKind kind, const char *sandbox_id)
{
	if ((kind == CHANGE_SANDBOXES || (pages->page == PAGE_OVERVIEW && kind != CHANGE_USAGE)) &&
	    (!sandbox_id || g_strcmp0(sandbox_id, pages->id) == 0))
		pages->stale = true;
}

static void next(void *self)
{
	turn_to(self, sandbox_pages_current(self) + 1);
}

static void previous(void *self)
{
	turn_to(self, sandbox_pages_current(self) + PAGES - 1);
}

static void reload(void *self)
{
	((SandboxPages *)self)->stale = true;
}

void sandbox_pages_keys(SandboxPages *pages, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "] Right l", "next-page", N_("next page"), next, NULL, FOOTER_SPARE },
		{ "[ Left h", "previous-page", N_("previous page"), previous },
		{ "^R", "reload", N_("read the page again"), reload },
		{ 0 },
	};
	static const Keymap keymap = { "details", N_("Details"), bindings };

	keys_add(keys, &keymap, pages);
}
