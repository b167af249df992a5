/* The capabilities that serve the agent: its instructions, skills, sessions and ACP adapter. */
#include <string.h>

#include "core/kit/relation.h"
#include "core/kit/shipped.h"
#include "core/kit/v3.h"

typedef struct {
	PlanProfile profile;
	const char *content, *file;
} Context;

typedef struct {
	PlanSessions sessions;
	Place list;
} Sessions;

typedef struct {
	PlanAcp acp;
	Place command, env;
} Acp;

static const char *check_access(const char *text)
{
	if (!*text || g_str_equal(text, "readonly") || g_str_equal(text, "readwrite"))
		return NULL;
	return N_("the mode is readonly or readwrite");
}

static const char *check_skill_name(const char *text)
{
	const size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");

	if (g_ascii_isalnum(*text) && !text[length] && length <= 255)
		return NULL;
	return N_("a skill's name has letters, digits, \".\", \"_\" and \"-\", and starts with a "
		  "letter or digit");
}

/* Version 2 has all of these but the first. */
static const Field context_fields[] = {
	{ "contentFile", FIELD_STRING, offsetof(Context, file) },
	{ "filename", FIELD_STRING, offsetof(Context, profile.filename), .check = check_file_name },
	{ "directory", FIELD_STRING, offsetof(Context, profile.directory),
	  .check = check_canonical_path },
	{ "content", FIELD_STRING, offsetof(Context, content) },
	{ 0 },
};

static const Field store_fields[] = {
	{ "path", FIELD_STRING, offsetof(PlanMount, path), .required = true,
	  .check = check_canonical_path },
	{ "mode", FIELD_STRING, offsetof(PlanMount, mode), .check = check_access },
	{ 0 },
};

static const Field skill_fields[] = {
	{ "path", FIELD_STRING, offsetof(PlanSkill, path), .required = true,
	  .check = check_canonical_path },
	{ "name", FIELD_STRING, offsetof(PlanSkill, name), .check = check_skill_name },
	{ 0 },
};

/* Sessions with no terminal have all of these but the first two. */
static const Field session_fields[] = {
	{ "newSession", FIELD_STRING_LIST, offsetof(Sessions, sessions.new_session) },
	{ "sessionPicker", FIELD_STRING_LIST, offsetof(Sessions, sessions.picker) },
	{ "prompt", FIELD_STRING_LIST, offsetof(Sessions, sessions.prompt) },
	{ "resume", FIELD_STRING_LIST, offsetof(Sessions, sessions.resume) },
	{ "continue", FIELD_STRING_LIST, offsetof(Sessions, sessions.continue_last) },
	{ "list", FIELD_ANY, offsetof(Sessions, list) },
	{ 0 },
};

static const Field acp_fields[] = {
	{ "agent", FIELD_STRING, offsetof(Acp, acp.agent), .required = true },
	{ "command", FIELD_ANY, offsetof(Acp, command), .required = true },
	{ "env", FIELD_MAP, offsetof(Acp, env) },
	{ "protocolVersion", FIELD_UNSIGNED, offsetof(Acp, acp.protocol_version), .min = 1,
	  .max = INT32_MAX },
	{ 0 },
};

static const char *unless_empty(const char *text)
{
	return text && *text ? text : NULL;
}

/* Fills in @instruction from a contentFile, which is staged unless the image has it already. */
static void stage_content(Builder *builder, const Place *config, const char *path,
			  PlanInstruction *instruction)
{
	const Kit *kit = builder->decoder->kit;
	const Place place = place_get(config, "contentFile");
	g_autofree char *name = g_path_get_basename(path);
	const KitFile *file = shipped_find(kit, path);

	if (*path == '/') {
		instruction->path = path;
	} else if (path_escapes(path) || g_str_equal(name, "kit.yaml") ||
		   g_str_equal(name, "kit.dockerfile")) {
		decoder_error(builder->decoder, &place,
			      _("a content file is inside the kit, and is not called kit.yaml or "
				"kit.dockerfile"));
	} else if (!file) {
		builder_skip(builder, &place, "contentFile", true,
			     _("the content file %.200s is missing"), path);
	} else {
		/* Groups may name files of one name, so each gets a directory. */
		const bool grouped = builder->block != yaml_get(kit->root, "capabilities");
		g_autofree char *staged =
			grouped ? g_strdup_printf("context-%zu/%s",
						  builder->plan->instructions.count, name)
				: g_strdup(name);
		instruction->content = file->content;
		instruction->path = v3_stage(builder, &place, staged, file->content);
	}
}

static void declare_context(Builder *builder, const Place *config, bool inlined)
{
	const Decoder *decoder = builder->decoder;
	Plan *plan = builder->plan;
	Context context = { 0 };

	if (!decode_fields(decoder, config, context_fields + inlined, &context))
		return;

	const char *filename = unless_empty(context.profile.filename),
		   *file = unless_empty(context.file);
	PlanInstruction instruction = { unless_empty(context.content), NULL, inlined,
					builder_origin(builder, config) };
	decoder_exclude(decoder, config, instruction.content && file, "content", "contentFile");
	if (context.profile.directory && !filename)
		decoder_error(decoder, config, _("\"directory\" needs a \"filename\""));
	else if (filename && !context.profile.directory && decoder->kit->kind == KIT_MIXIN)
		decoder_error(decoder, config,
			      _("a mixin can give a \"filename\" only with a \"directory\""));
	else if (inlined && !filename && !instruction.content)
		decoder_error(decoder, config, _("this needs a \"filename\" or \"content\""));
	if (filename)
		builder_add_profile(builder, config, context.profile);
	if (file)
		stage_content(builder, config, file, &instruction);
	if (instruction.content || instruction.path)
		*arena_append(plan->arena, &plan->instructions) = instruction;
}

void v3_declare_context(Builder *builder, const Place *config)
{
	declare_context(builder, config, false);
}

void v3_declare_inline_context(Builder *builder, const Place *config)
{
	declare_context(builder, config, true);
}

void v3_declare_skill_store(Builder *builder, const Place *config)
{
	PlanMount store = { 0 };

	if (decode_fields(builder->decoder, config, store_fields, &store))
		builder_add_mount(
			builder, config, CLAIM_SKILL_STORE,
			(PlanMount){ store.path,
				     .writable = g_strcmp0(store.mode, "readwrite") == 0 });
}

void v3_declare_skill(Builder *builder, const Place *config)
{
	Plan *plan = builder->plan;
	PlanSkill skill = { .origin = builder_origin(builder, config) };
	const Place path = place_get(config, "path");

	if (!decode_fields(builder->decoder, config, skill_fields, &skill))
		return;
	if (!skill.name) {
		skill.name = strrchr(skill.path, '/') ? strrchr(skill.path, '/') + 1 : skill.path;
		if (check_skill_name(skill.name) && !place_is_symbolic(&path))
			decoder_error(builder->decoder, &path, "%s",
				      _(check_skill_name(skill.name)));
	}

	const Claim *earlier =
		builder_claim(builder, CLAIM_SKILL, skill.name, plan->skills.count, &skill.origin);
	if (!earlier)
		*arena_append(plan->arena, &plan->skills) = skill;
	else if (!builder_repeats(builder, config, skill.name, earlier) &&
		 !g_str_equal(plan->skills.items[earlier->index].path, skill.path))
		builder_conflict(builder, config, skill.name, &earlier->origin);
}

static bool same_strings(const char *const *a, const char *const *b)
{
	return a && b ? g_strv_equal(a, b) : a == b;
}

static void need_placeholder(const Decoder *decoder, const Place *config, const char *key,
			     const char *placeholder)
{
	const Place list = place_get(config, key);

	PLACE_EACH(word, &list)
		if (place_is_symbolic(&word) || strstr(word.node->text, placeholder))
			return;
	if (place_count(&list) > 0)
		decoder_error(decoder, &list, _("this list must hold %s"), placeholder);
}

static void declare_sessions(Builder *builder, const Place *config, bool terminal)
{
	const Decoder *decoder = builder->decoder;
	PlanSessions *all = terminal ? &builder->plan->terminal_sessions : &builder->plan->sessions;
	Sessions decoded = { { true, .origin = builder_origin(builder, config) } };
	PlanSessions *own = &decoded.sessions;
	const char *const **tails[] = { &own->prompt, &own->resume,	 &own->continue_last,
					&own->list,   &own->new_session, &own->picker };
	const char *const *known[] = { all->prompt, all->resume,      all->continue_last,
				       all->list,   all->new_session, all->picker };
	bool any = false, same = true;

	if (terminal)
		v3_refuse_nulls(decoder, config);
	if (!decode_fields(decoder, config, session_fields + (terminal ? 0 : 2), &decoded))
		return;
	own->list = place_is_filled(&decoded.list) ? decode_command(decoder, &decoded.list) : NULL;
	need_placeholder(decoder, config, "prompt", "{{.Prompt}}");
	need_placeholder(decoder, config, "resume", "{{.SessionID}}");
	for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
		if (!terminal && *tails[i] && !**tails[i])
			*tails[i] = NULL;
		any |= *tails[i] != NULL;
		same &= same_strings(*tails[i], known[i]);
	}
	if (!any)
		decoder_error(decoder, config, _("this needs at least one command"));
	else if (!all->declared)
		*all = *own;
	else if (!same)
		builder_conflict(
			builder, config,
			feature_type(terminal ? FEATURE_TERMINAL_SESSIONS : FEATURE_SESSIONS),
			&all->origin);
}

void v3_declare_sessions(Builder *builder, const Place *config)
{
	declare_sessions(builder, config, false);
}

void v3_declare_terminal_sessions(Builder *builder, const Place *config)
{
	declare_sessions(builder, config, true);
}

void v3_declare_acp(Builder *builder, const Place *config)
{
	const Decoder *decoder = builder->decoder;
	const Place agent = place_get(config, "agent");
	Plan *plan = builder->plan;
	Acp decoded = { { .protocol_version = 1, .origin = builder_origin(builder, config) } };
	PlanAcp *acp = &decoded.acp;

	v3_refuse_nulls(decoder, config);
	if (!decode_fields(decoder, config, acp_fields, &decoded))
		return;

	KitRelation name = { KIT_CONFLICTS, acp->agent };
	if (relation_parse(plan->arena, &name) && !place_is_symbolic(&agent))
		decoder_error(decoder, &agent,
			      _("an agent is named as in \"provides\", with no version"));
	acp->agent = place_is_symbolic(&agent) ? acp->agent : name.name;
	acp->argv = decode_command(decoder, &decoded.command);
	acp->env = decode_pairs(decoder, &decoded.env, check_identifier);

	const Claim *earlier =
		builder_claim(builder, CLAIM_ACP, acp->agent, plan->acp.count, &acp->origin);
	const PlanAcp *first = earlier ? &plan->acp.items[earlier->index] : NULL;
	if (!first)
		*arena_append(plan->arena, &plan->acp) = *acp;
	else if (!builder_repeats(builder, config, acp->agent, earlier) &&
		 !(same_strings(first->argv, acp->argv) && same_strings(first->env, acp->env) &&
		   first->protocol_version == acp->protocol_version))
		builder_conflict(builder, config, acp->agent, &first->origin);
}
