#include "core/author/starter.h"

#include <unistd.h>

#include "base/files.h"
#include "base/yaml.h"
#include "core/source/directory.h"

static const char mixin_body[] =
	"description: Opens one stage of an API and writes its settings\n"
	"version: \"0.1.0\"\n"
	"\n"
	"# Values that each sandbox chooses, with --kit-arg stage=production. They are stored as\n"
	"# plain text, so never a secret. Limit each with an enum or a pattern.\n"
	"args:\n"
	"  stage:\n"
	"    description: The stage of the API that the sandbox may reach\n"
	"    default: staging\n"
	"    enum: [staging, production]\n"
	"    env: API_STAGE # also becomes this variable\n"
	"\n"
	"capabilities:\n"
	"  # A sandbox reaches only what is allowed. Hosts that install hooks need go under\n"
	"  # \"install\", which closes when they end. A deny beats every allow.\n"
	"  - type: com.docker.sandbox/network-policy@1\n"
	"    config:\n"
	"      runtime:\n"
	"        allow:\n"
	"          - api.${{ kit.args.stage }}.example.com:443\n"
	"\n"
	"  - type: com.docker.sandbox/lifecycle@1\n"
	"    config:\n"
	"      # Runs once, as root, when the sandbox is created.\n"
	"      install:\n"
	"        - command: install -d -o agent /var/log/api\n"
	"          description: Make a folder for logs\n"
	"      # Written at every start, for the user \"agent\".\n"
	"      files:\n"
	"        - path: /home/agent/.config/api/settings.json\n"
	"          content: |\n"
	"            {\"url\": \"https://api.${{ kit.args.stage }}.example.com\"}\n"
	"      # Runs at every start, as \"agent\". A hook sees only the variables that it lists.\n"
	"      startup:\n"
	"        - command: echo \"using $API_STAGE\" >> /var/log/api/starts\n"
	"          env: [API_STAGE]\n";

static const char workload_body[] =
	"description: A Debian shell with tools of its own\n"
	"version: \"0.1.0\"\n"
	"\n"
	"# The root filesystem, and the program that a session runs, come from the Dockerfile\n"
	"# beside this file.\n"
	"capabilities:\n"
	"  # Start that program as the image's user, with the workspace mounted.\n"
	"  - type: com.docker.sandbox/sbx@1\n"
	"\n"
	"  # A sandbox reaches only what is allowed. A deny beats every allow.\n"
	"  - type: com.docker.sandbox/network-policy@1\n"
	"    config:\n"
	"      runtime:\n"
	"        allow:\n"
	"          - api.example.com:443\n";

static const char workload_recipe[] =
	"FROM debian:13-slim\n"
	"\n"
	"# Mixins count on these programs, and on the user \"agent\" with uid 1000.\n"
	"RUN apt-get update \\\n"
	"    && apt-get install -y --no-install-recommends bash ca-certificates curl git sudo \\\n"
	"    && rm -rf /var/lib/apt/lists/* \\\n"
	"    && useradd --create-home --uid 1000 --shell /bin/bash agent \\\n"
	"    && echo 'agent ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/agent\n"
	"\n"
	"USER agent\n"
	"ENTRYPOINT [\"bash\"]\n"
	"CMD [\"-l\"]\n";

static const char set_body[] =
	"description: Several kits under one reference\n"
	"version: \"0.1.0\"\n"
	"\n"
	"# The members: published kits, of which at most one is a workload. For example:\n"
	"#\n"
	"#   - ref: registry.example.com/team/api:1.2.0\n"
	"#     digest: sha256:...    # pins the content; a tag can be moved\n"
	"#     args: {stage: staging}    # fixes one of the member's arguments\n"
	"kits:\n"
	"  - ref: shell\n"
	"\n"
	"# The set's own capabilities are merged with those of its members.\n"
	"capabilities:\n"
	"  - type: com.docker.sandbox/network-policy@1\n"
	"    config:\n"
	"      runtime:\n"
	"        allow:\n"
	"          - api.example.com:443\n";

static char *descriptor_text(const char *name, KitKind kind)
{
	static const char *const bodies[] = {
		[KIT_MIXIN] = mixin_body,
		[KIT_WORKLOAD] = workload_body,
		[KIT_SET] = set_body,
	};
	g_autofree char *quoted = yaml_quote(name);

	return g_strdup_printf("# syntax=docker/sandbox-kit:3\n"
			       "schemaVersion: \"3\"\nkind: %s\ndisplayName: %s\n%s",
			       kit_kind_name(kind), quoted, bodies[kind]);
}

static bool prepare_directory(const char *directory, GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autofree char *descriptor = directory_find_descriptor(directory, &problem);

	if (!error_is(problem, ERROR_NOT_FOUND))
		return error_set(error, ERROR_EXISTS, _("%s holds a kit already"), directory);
	return g_mkdir_with_parents(directory, 0777) == 0 ||
	       error_set_errno(error, _("cannot create %s"), directory);
}

char **starter_write(const char *directory, KitKind kind, GError **error)
{
	g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
	g_autofree char *name = g_path_get_basename(absolute);
	g_autofree char *stem = g_build_filename(directory, name, NULL);
	g_autofree char *text = descriptor_text(name, kind);
	g_auto(GStrv) paths = g_new0(char *, 3);

	paths[0] = g_strconcat(stem, ".yaml", NULL);
	if (!prepare_directory(directory, error) || !files_create(paths[0], text, error))
		return NULL;
	if (kind == KIT_WORKLOAD) {
		paths[1] = g_strconcat(stem, ".dockerfile", NULL);
		if (!files_create(paths[1], workload_recipe, error)) {
			unlink(paths[0]);
			return NULL;
		}
	}
	return g_steal_pointer(&paths);
}
