#include "cli/kit_patch.h"

#include "cli/output.h"

void kit_patch_print(const Patch *patch)
{
	LIST_EACH(line, patch->lines)
		output_line("%s%4u %c %s", line->after_gap ? "\n" : "", line->number,
			    " -+"[line->kind], line -> text);
	output_flush();
}

bool kit_patch_write(const Patch *patch, GError **error)
{
	if (!patch_write(patch, error))
		return false;
	output_note(patch->lines.count > 0 ? _("✓ Wrote %s") : _("%s says that already"),
		    patch->file);
	return true;
}
