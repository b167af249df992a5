#include <string.h>

#include "base/text.h"
#include "cli/command.h"

static const Option global_options[] = {
	{ "yes", 0, NULL, N_("Answer yes to any confirmation") },
	{ "no-input", 0, NULL, N_("Never ask, even on a terminal") },
	{ "help", 'h', NULL, N_("Show this help") },
	{ "app-name", 0, "NAME" },
	{ "debug", 'D', NULL, N_("Report every step, with its time") },
	{ "version", 0, NULL, N_("Show the version") },
	{ "cloud", .refusal = N_("kitbox runs sandboxes on this machine only, not in a cloud") },
	{ 0 },
};

GPtrArray *command_options(const Command *command)
{
	GPtrArray *all = g_ptr_array_new();
	for (const Option *const *set = command->options; *set; set++)
		for (const Option *option = *set; option->name; option++)
			g_ptr_array_add(all, (void *)option);
	for (const Option *option = global_options; option->name; option++)
		g_ptr_array_add(all, (void *)option);
	return all;
}

typedef struct {
	Call *call;
	const char *const *next;
	GPtrArray *options;    /* of the command reached so far */
	const Option *awaited; /* the words ended before its value */
	bool options_ended;
} Parser;

static void enter(Parser *parser, const Command *command)
{
	Call *call = parser->call;
	g_autofree char *parent = call->path;
	call->path = parent ? g_strjoin(" ", parent, command->name, NULL) : g_strdup(command->name);
	call->command = command;

	g_clear_pointer(&parser->options, g_ptr_array_unref);
	parser->options = command_options(command);
}

static bool take_command(Parser *parser, const char *word, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	for (const Command *each = parser->call->command->subcommands; each->name; each++) {
		if (g_str_equal(each->name, word) || g_strcmp0(each->alias, word) == 0) {
			enter(parser, each);
			return true;
		}
		if (each->summary)
			g_ptr_array_add(names, (void *)each->name);
	}
	const char *nearest = text_nearest(word, (const char *const *)names->pdata);
	if (nearest)
		return error_set(error, ERROR_INVALID,
				 _("unknown command \"%s\"; did you mean \"%s\"?"), word, nearest);
	return error_set(error, ERROR_INVALID, _("unknown command \"%s\""), word);
}

static const Option *find_by_name(const Parser *parser, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	for (unsigned i = 0; i < parser->options->len; i++) {
		const Option *option = parser->options->pdata[i];
		if (g_str_equal(option->name, name))
			return option;
		if (option->help)
			g_ptr_array_add(names, (void *)option->name);
	}
	const char *nearest = text_nearest(name, (const char *const *)names->pdata);
	if (nearest)
		error_set(error, ERROR_INVALID, _("unknown flag --%s; did you mean --%s?"), name,
			  nearest);
	else
		error_set(error, ERROR_INVALID, _("unknown flag --%s"), name);
	return NULL;
}

static const Option *find_by_letter(const Parser *parser, char letter)
{
	for (unsigned i = 0; i < parser->options->len; i++) {
		const Option *option = parser->options->pdata[i];
		if (option->letter == letter)
			return option;
	}
	return NULL;
}

static const char *key_of(const Option *option)
{
	return option->means ? option->means : option->name;
}

static bool store(Call *call, const Option *option, const char *value, GError **error)
{
	const char *earlier = call_value(call, key_of(option));
	if (earlier && !option->repeatable && !g_str_equal(earlier, value))
		return error_set(error, ERROR_INVALID,
				 _("--%s is given twice, with different values"), key_of(option));
	GPtrArray *values = g_hash_table_lookup(call->values, key_of(option));
	if (!values) {
		values = g_ptr_array_new_null_terminated(1, NULL, TRUE);
		g_hash_table_insert(call->values, (void *)key_of(option), values);
	}
	g_ptr_array_add(values, (void *)value);
	return true;
}

static bool take_switch(Call *call, const Option *option, const char *value, GError **error)
{
	if (!value || g_str_equal(value, "true"))
		return store(call, option, option->implies ? option->implies : "true", error);
	if (!g_str_equal(value, "false"))
		return error_set(error, ERROR_INVALID, _("--%s takes no value"), option->name);
	if (!option->implies)
		g_hash_table_insert(call->values, (void *)key_of(option),
				    g_ptr_array_new_null_terminated(1, NULL, TRUE));
	return true;
}

/* @value is what was joined to the option's own word, or NULL. */
static bool take_option(Parser *parser, const Option *option, const char *value, GError **error)
{
	if (option->refusal && g_strcmp0(value, "false") != 0)
		return error_set(error, ERROR_UNSUPPORTED, "--%s: %s", option->name,
				 _(option->refusal));
	if (!option->value)
		return take_switch(parser->call, option, value, error);
	if (value || *parser->next)
		return store(parser->call, option, value ? value : *parser->next++, error);
	parser->awaited = option;
	return error_set(error, ERROR_INVALID, _("--%s needs a value: %s"), option->name,
			 option->value);
}

static bool take_long(Parser *parser, const char *word, GError **error)
{
	const size_t length = strcspn(word, "=");
	g_autofree char *name = g_strndup(word, length);
	const Option *option = find_by_name(parser, name, error);
	return option &&
	       take_option(parser, option, word[length] ? word + length + 1 : NULL, error);
}

static bool take_letters(Parser *parser, const char *word, GError **error)
{
	for (const char *at = word; *at; at++) {
		const Option *option = find_by_letter(parser, *at);
		if (!option && find_by_name(parser, word, NULL))
			return error_set(error, ERROR_INVALID,
					 _("unknown flag -%s; did you mean --%s?"), word, word);
		if (!option)
			return error_set(error, ERROR_INVALID, _("unknown flag -%s"), at);
		if (at[1] == '=' || (option->value && at[1]))
			return take_option(parser, option, at + 1 + (at[1] == '='), error);
		if (!take_option(parser, option, NULL, error))
			return false;
	}
	return true;
}

/* Sets the call's tail if it comes to one. After a failure it can go on with the next word. */
static bool take_words(Parser *parser, GError **error)
{
	Call *call = parser->call;

	while (*parser->next && !call->tail) {
		const Command *command = call->command;
		const char *word = *parser->next;
		const bool is_option = !parser->options_ended && word[0] == '-' && word[1];
		const bool has_operands = command->tail == TAIL_AFTER_OPERANDS &&
					  call->arg_count == command->max_args;
		if (command->tail == TAIL_ALL || (has_operands && !is_option)) {
			call->tail = parser->next + g_str_equal(word, "--");
			break;
		}
		parser->next++;

		bool taken = true;
		if (is_option && g_str_equal(word, "--")) {
			if (has_operands || command->tail == TAIL_AFTER_DASHES)
				call->tail = parser->next;
			parser->options_ended = true;
		} else if (is_option) {
			taken = word[1] == '-' ? take_long(parser, word + 2, error)
					       : take_letters(parser, word + 1, error);
		} else if (command->subcommands) {
			taken = take_command(parser, word, error);
		} else {
			call->args[call->arg_count++] = word;
		}
		if (!taken)
			return false;
	}
	return true;
}

static bool check_operands(const Call *call, GError **error)
{
	const Command *command = call->command;
	if (call_has(call, "help") || call_has(call, "version"))
		return true;
	if (call->arg_count < command->min_args ||
	    (command->tail == TAIL_AFTER_OPERANDS && !(call->tail && *call->tail)))
		return error_set(error, ERROR_INVALID, _("too few arguments; expected %s"),
				 command->operands);
	if (call->arg_count > command->max_args)
		return error_set(error, ERROR_INVALID, _("unexpected argument \"%s\""),
				 call->args[command->max_args]);
	return true;
}

static Parser parser_new(const Command *root, const char *const *words)
{
	Call *call = g_new0(Call, 1);
	call->args = g_new0(const char *, g_strv_length((char **)words) + 1);
	call->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					     (GDestroyNotify)g_ptr_array_unref);
	Parser parser = { call, words };
	enter(&parser, root);
	return parser;
}

Call *call_parse(const Command *root, const char *const *words, GError **error)
{
	Parser parser = parser_new(root, words);
	g_autoptr(Call) call = parser.call;
	g_autoptr(GError) problem = NULL;
	const bool parsed = take_words(&parser, &problem) && check_operands(call, &problem);
	g_ptr_array_unref(parser.options);
	if (!call->tail)
		call->tail = parser.next;

	if (parsed)
		return g_steal_pointer(&call);
	if (error_is(problem, ERROR_UNSUPPORTED))
		g_propagate_error(error, g_steal_pointer(&problem));
	else
		error_set(error, ERROR_INVALID, _("%s\nSee \"%s --help\"."), problem->message,
			  call->path);
	return NULL;
}

Call *call_parse_start(const Command *root, const char *const *words, const Option **awaited)
{
	Parser parser = parser_new(root, words);
	while (!take_words(&parser, NULL))
		continue;
	g_ptr_array_unref(parser.options);
	*awaited = parser.awaited;
	return parser.call;
}

void call_free(Call *call)
{
	g_free(call->path);
	g_free((void *)call->args);
	g_hash_table_unref(call->values);
	g_free(call);
}

const char *const *call_values(const Call *call, const char *name)
{
	static const char *const none[] = { NULL };
	const GPtrArray *values = g_hash_table_lookup(call->values, name);
	return values ? (const char *const *)values->pdata : none;
}

const char *call_value(const Call *call, const char *name)
{
	return *call_values(call, name);
}

bool call_has(const Call *call, const char *name)
{
	return call_value(call, name) != NULL;
}

bool call_is_off(const Call *call, const char *name)
{
	return g_hash_table_contains(call->values, name) && !call_has(call, name);
}

bool call_number(const Call *call, const char *name, unsigned most, unsigned *number,
		 GError **error)
{
	const char *text = call_value(call, name);
	guint64 parsed = *number;
	if (text && !g_ascii_string_to_unsigned(text, 10, 0, most, &parsed, NULL))
		return error_set(error, ERROR_INVALID,
				 _("--%s: \"%s\" is not a whole number from 0 to %u"), name, text,
				 most);
	*number = (unsigned)parsed;
	return true;
}

char **call_list(const Call *call, const char *name)
{
	g_autofree char *joined = g_strjoinv(",", (char **)call_values(call, name));
	g_auto(GStrv) parts = g_strsplit(joined, ",", -1);
	g_autoptr(GStrvBuilder) list = g_strv_builder_new();
	for (char **part = parts; *part; part++)
		if (*g_strstrip(*part))
			g_strv_builder_add(list, *part);
	return g_strv_builder_end(list);
}

static gboolean is_called(const void *option, const void *name)
{
	return g_str_equal(((const Option *)option)->name, name);
}

bool call_check_choice(const Call *call, const char *name, GError **error)
{
	const char *value = call_value(call, name);
	g_autoptr(GPtrArray) options = value ? command_options(call->command) : NULL;
	unsigned index = 0;
	if (!value || !g_ptr_array_find_with_equal_func(options, name, is_called, &index))
		return true;
	g_auto(GStrv) choices = g_strsplit(((const Option *)options->pdata[index])->value, "|", -1);
	g_autofree char *list = g_strjoinv(_(" or "), choices);
	return g_strv_contains((const char *const *)choices, value) ||
	       error_set(error, ERROR_INVALID, _("--%s must be %s, not \"%s\""), name, list, value);
}
