libkitbox_a_SOURCES += \
	src/core/kit/args.c \
	src/core/kit/builder.c src/core/kit/builder.h \
	src/core/kit/checks.c src/core/kit/checks.h \
	src/core/kit/credential.c \
	src/core/kit/decoder.c src/core/kit/decoder.h \
	src/core/kit/describer.c src/core/kit/describer.h \
	src/core/kit/diagnostics.c src/core/kit/diagnostics.h \
	src/core/kit/diff.c src/core/kit/diff.h \
	src/core/kit/effective.c src/core/kit/effective.h \
	src/core/kit/effective_services.c \
	src/core/kit/expand.c src/core/kit/expand.h \
	src/core/kit/feature.c src/core/kit/feature.h src/core/kit/features.def \
	src/core/kit/finish.c \
	src/core/kit/gather.c \
	src/core/kit/kit.c src/core/kit/kit.h \
	src/core/kit/hook_order.c \
	src/core/kit/load.c \
	src/core/kit/merge.c \
	src/core/kit/place.c \
	src/core/kit/plan.c src/core/kit/plan.h \
	src/core/kit/plan_json.c \
	src/core/kit/plan_members.c src/core/kit/plan_members.h \
	src/core/kit/planner.h \
	src/core/kit/relation.c src/core/kit/relation.h \
	src/core/kit/resolve.c \
	src/core/kit/schema.h \
	src/core/kit/select.c \
	src/core/kit/shell.c \
	src/core/kit/shipped.c src/core/kit/shipped.h \
	src/core/kit/v2.c src/core/kit/v2.h \
	src/core/kit/v2_credentials.c \
	src/core/kit/v2_relatives.c \
	src/core/kit/v2_sandbox.c \
	src/core/kit/v2_setup.c \
	src/core/kit/v2_spec.c \
	src/core/kit/v3.c src/core/kit/v3.h \
	src/core/kit/v3_access.c \
	src/core/kit/v3_agent.c \
	src/core/kit/v3_capabilities.c \
	src/core/kit/v3_lifecycle.c \
	src/core/kit/v3_machine.c \
	src/core/kit/v3_network.c \
	src/core/kit/v3_recipe.c \
	src/core/kit/v3_set.c \
	src/core/kit/values.c src/core/kit/values.h

libkitbox_a_SOURCES += \
	src/core/kit/explain.c src/core/kit/explain.h \
	src/core/kit/field_finder.c src/core/kit/field_finder.h \
	src/core/kit/lint/arguments.c \
	src/core/kit/lint/expansions.c \
	src/core/kit/lint/lint.c src/core/kit/lint/lint.h \
	src/core/kit/lint/linter.h \
	src/core/kit/lint/network.c \
	src/core/kit/lint/passages.c \
	src/core/kit/lint/pins.c \
	src/core/kit/mention.c src/core/kit/mention.h \
	src/core/kit/oauth_file.c src/core/kit/oauth_file.h \
	src/core/kit/permissions.c src/core/kit/permissions.h \
	src/core/kit/permissions_compare.c \
	src/core/kit/permissions_format.c \
	src/core/kit/portable.c src/core/kit/portable.h \
	src/core/kit/portable_text.c

billingexampledir = $(pkgdatadir)/examples/billing-api
dist_billingexample_DATA = examples/billing-api/billing-api.yaml

check_PROGRAMS += tests/unit/kit tests/unit/plan
check_PROGRAMS += tests/unit/kit_corpus tests/unit/kit_v2 tests/unit/kit_v3

libkitbox_a_SOURCES += src/core/kit/delta.c src/core/kit/delta.h

libkitbox_a_SOURCES += \
	src/core/kit/edit/entry.c src/core/kit/edit/entry.h \
	src/core/kit/edit/entry_schema.c \
	src/core/kit/edit/extract.c src/core/kit/edit/extract.h \
	src/core/kit/edit/layout.c src/core/kit/edit/layout.h \
	src/core/kit/edit/rename.c src/core/kit/edit/rename.h \
	src/core/kit/edit/rewrite.c src/core/kit/edit/rewrite.h \
	src/core/kit/edit/span.c src/core/kit/edit/span.h \
	src/core/kit/edit/spell.c src/core/kit/edit/spell.h \
	src/core/kit/edit/tree.c src/core/kit/edit/tree.h
