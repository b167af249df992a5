/* The schema of sandboxOptions. */
#include "base/text.h"
#include "core/environment/document.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/settings.h"

static void warn_of_unsupported(const Document *document, const Place *options, const Field *fields)
{
	for (const Field *field = fields; field->name; field++) {
		const Place place = place_get(options, field->name);
		if (field->offset == FIELD_UNUSED && place_is_filled(&place) &&
		    g_strcmp0(place.node->text, "false") != 0)
			decoder_warn(&document->decoder, &place,
				     _("kitbox does not provide this, so it has no effect"));
	}
}

void document_decode_options(const Document *document, const Place *place)
{
	Env *env = document->env;
	struct Entry {
		const char *template, *memory, *pull, *skills, *root_size, *docker_size;
		unsigned cpus;
		bool share_skills, writable;
	} entry = { env->template, .cpus = env->cpus, .share_skills = true,
		    .writable = env->writable_files };
	static const Field fields[] = {
		{ "template", FIELD_TEXT, offsetof(struct Entry, template) },
		{ "memory", FIELD_TEXT, offsetof(struct Entry, memory) },
		{ "cpus", FIELD_UNSIGNED, offsetof(struct Entry, cpus), .max = G_MAXUINT16 },
		{ "pullPolicy", FIELD_TEXT, offsetof(struct Entry, pull) },
		{ "skills", FIELD_TEXT, offsetof(struct Entry, skills) },
		{ "shareSkills", FIELD_FLAG, offsetof(struct Entry, share_skills) },
		{ "writableEnvFiles", FIELD_FLAG, offsetof(struct Entry, writable) },
		{ "rootSize", FIELD_TEXT, offsetof(struct Entry, root_size) },
		{ "dockerSize", FIELD_TEXT, offsetof(struct Entry, docker_size) },
		{ "profile", FIELD_TEXT, FIELD_UNUSED },
		{ "display", FIELD_FLAG, FIELD_UNUSED },
		{ "gpu", FIELD_FLAG, FIELD_UNUSED },
		{ "usb", FIELD_TEXT_LIST, FIELD_UNUSED },
		{ "fuse", FIELD_FLAG, FIELD_UNUSED },
		{ "clonedWorkspaceSize", FIELD_TEXT, FIELD_UNUSED },
		{ 0 },
	};
	if (!place->node || !decode_fields(&document->decoder, place, fields, &entry))
		return;
	warn_of_unsupported(document, place, fields);
	document_note_origin(document, place, "cpus", &env->cpus_origin);
	document_note_origin(document, place, "memory", &env->memory_origin);
	document_note_origin(document, place, "template", &env->template_origin);
	document_note_origin(document, place, "skills", &env->skills_origin);
	env->template = entry.template && *entry.template ? entry.template : NULL;
	env->cpus = entry.cpus;
	env->writable_files = entry.writable;
	env->skills = entry.skills ? entry.skills : entry.share_skills ? env->skills : "off";

	const Place places[] = { place_get(place, "memory"), place_get(place, "pullPolicy"),
				 place_get(place, "skills"), place_get(place, "rootSize"),
				 place_get(place, "dockerSize") };
	GError *problems[G_N_ELEMENTS(places)] = { 0 };
	if (entry.memory)
		text_parse_size(entry.memory, &env->memory, &problems[0]);
	if (entry.pull)
		pull_policy_parse(entry.pull, &env->pull, &problems[1]);
	if (entry.skills)
		skills_mode_parse(entry.skills, &(SkillsMode){ 0 }, &problems[2]);
	if (entry.root_size && *entry.root_size)
		settings_parse_disk_size(entry.root_size, &env->disks.root, &problems[3]);
	if (entry.docker_size && *entry.docker_size)
		settings_parse_disk_size(entry.docker_size, &env->disks.docker, &problems[4]);
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		document_check(document, &places[i], problems[i]);
}
