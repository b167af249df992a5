#include "tui/views/create_preview.h"

#include "tui/widgets/dialog.h"
#include "tui/widgets/diff_text.h"
#include "tui/widgets/kit_text.h"

enum {
	BOX_ROWS = 2,
	BOX_COLUMNS = 4,
};

struct CreatePreview {
	App *app;
	Pane *descriptor;
	Pane *access;
	Pane *scrolled; /* the one that the keys move */
	PlanDiff *diff; /* NULL while there is no plan */
	bool failed;	/* @descriptor says why */
};

CreatePreview *create_preview_new(App *app)
{
	CreatePreview *preview = g_new0(CreatePreview, 1);
	preview->app = app;
	preview->scrolled = preview->descriptor = pane_new();
	preview->access = pane_new();
	return preview;
}

void create_preview_free(CreatePreview *preview)
{
	pane_free(preview->descriptor);
	pane_free(preview->access);
	g_clear_pointer(&preview->diff, plan_diff_free);
	g_free(preview);
}

static void write_error(CreatePreview *preview, const GError *error)
{
	pane_failure(preview->descriptor, error);
	preview->failed = true;
}

static void write_broken(CreatePreview *preview, const ShelvedKit *shelved)
{
	pane_heading(preview->descriptor, shelved->reference);
	if (shelved->diagnostics->error_count > 0)
		kit_text_diagnostics(preview->descriptor, shelved->diagnostics);
	else
		write_error(preview, shelved->error);
	preview->failed = true;
}

static void write_skipped(Pane *pane, const Plan *plan)
{
	LIST_EACH(skip, plan->skipped) {
		const Role role = skip->required ? ROLE_BAD : ROLE_WARNING;
		pane_write(pane, role, skip->required ? "✗ " : "! ");
		pane_hang(pane);
		pane_printf(pane, role, "%s\n", skip->reason);
	}
}

static void write_plans(CreatePreview *preview, const GPtrArray *kits, const KitValues *values,
			const char *argument)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) chosen = plan_new(kits, values, PLAN_PREVIEW, &error);
	if (!chosen) {
		write_error(preview, error);
		return;
	}
	/* If the defaults do not make a plan, all of the chosen one is new. */
	g_autoptr(Plan) defaults = plan_new(kits, NULL, PLAN_PREVIEW, NULL);

	preview->diff = plan_diff(defaults, chosen);
	diff_text_write(preview->descriptor, preview->diff, &(DiffLook){ argument, .brief = true });
	write_skipped(preview->access, chosen);
	kit_text_access(preview->access, preview->diff, chosen);
}

void create_preview_update(CreatePreview *preview, KitShelf *shelf, const char *const *references,
			   const KitValues *values, const char *argument)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();

	pane_reset(preview->descriptor);
	pane_reset(preview->access);
	preview->scrolled = preview->descriptor;
	preview->failed = false;
	g_clear_pointer(&preview->diff, plan_diff_free);
	for (; *references; references++) {
		const ShelvedKit *shelved = kit_shelf_get(shelf, *references);
		if (shelved && shelved->kit)
			g_ptr_array_add(kits, shelved->kit);
		else if (shelved)
			write_broken(preview, shelved);
	}
	if (preview->failed)
		pane_rewind(preview->descriptor);
	else if (kits->len > 0)
		write_plans(preview, kits, values, argument);
}

static void switch_pane(void *self)
{
	CreatePreview *preview = self;
	preview->scrolled =
		preview->scrolled == preview->access ? preview->descriptor : preview->access;
}

static bool has_diff(const void *self)
{
	return ((const CreatePreview *)self)->diff != NULL;
}

static void show_whole(void *self)
{
	CreatePreview *preview = self;
	diff_text_write(dialog_text(preview->app, _("Effective descriptor")), preview->diff,
			&(DiffLook){ 0 });
}

static const KeyBinding bindings[] = {
	{ "^V", "descriptor", N_("whole descriptor"), show_whole, has_diff, FOOTER_SPARE },
	{ "^G", "other-pane", N_("scroll the other pane"), switch_pane },
	{ 0 },
};

void create_preview_keys(CreatePreview *preview, Keys *keys)
{
	static const Keymap keymap = { "preview", N_("Preview"), bindings };
	keys_add(keys, &keymap, preview);
	pane_keys(preview->scrolled, keys);
}

static void click_pane(void *data, size_t access)
{
	CreatePreview *preview = data;
	preview->scrolled = access ? preview->access : preview->descriptor;
}

static void draw_access(CreatePreview *preview, Canvas *canvas)
{
	const bool scrolled = preview->scrolled == preview->access;
	const int rows = pane_height(preview->access, canvas->width - BOX_COLUMNS) + BOX_ROWS;
	const int spare = canvas->height -
			  pane_height(preview->descriptor, canvas->width - BOX_COLUMNS) - BOX_ROWS;
	const Canvas box =
		canvas_take_bottom(canvas, MAX(spare, MIN(rows, canvas->height * 2 / 5)));

	canvas_on_click(box, click_pane, preview, true);
	pane_draw(preview->access, canvas_box(box, _("Access"), scrolled));
}

void create_preview_draw(CreatePreview *preview, Canvas canvas)
{
	const char *title = preview->failed ? _("Problems") : _("Effective descriptor");

	if (!preview->failed)
		draw_access(preview, &canvas);
	canvas_on_click(canvas, click_pane, preview, false);
	pane_draw(preview->descriptor, canvas_box(canvas, title, false));
	if (preview->diff) {
		Canvas corner = canvas_box_corner(canvas, title);
		canvas_write_right(&corner, ROLE_MUTED,
				   preview->diff->changed_lines ? _(" vs defaults ")
								: _(" defaults "));
	}
}
