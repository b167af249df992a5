libkitbox_a_SOURCES += \
	src/tui/app.c src/tui/app.h \
	src/tui/app_private.h \
	src/tui/canvas.c src/tui/canvas.h \
	src/tui/chrome.c \
	src/tui/config_file.c src/tui/config_file.h \
	src/tui/events.c src/tui/events.h \
	src/tui/global_keys.c \
	src/tui/keys.c src/tui/keys.h \
	src/tui/loop.c src/tui/loop.h \
	src/tui/task.c src/tui/task.h \
	src/tui/terminal.c src/tui/terminal.h \
	src/tui/theme.c src/tui/theme.h \
	src/tui/tui.c src/tui/tui.h \
	src/tui/view.h \
	src/tui/widgets/browser.c src/tui/widgets/browser.h \
	src/tui/widgets/console.c src/tui/widgets/console.h \
	src/tui/widgets/dialog.c src/tui/widgets/dialog.h \
	src/tui/widgets/diff_text.c src/tui/widgets/diff_text.h \
	src/tui/widgets/emulator.c src/tui/widgets/emulator.h \
	src/tui/widgets/filter.c src/tui/widgets/filter.h \
	src/tui/widgets/form.c src/tui/widgets/form.h \
	src/tui/widgets/form_draw.c \
	src/tui/widgets/form_private.h \
	src/tui/widgets/input.c src/tui/widgets/input.h \
	src/tui/widgets/kit_text.c src/tui/widgets/kit_text.h \
	src/tui/widgets/menu.c src/tui/widgets/menu.h \
	src/tui/widgets/motion.c src/tui/widgets/motion.h \
	src/tui/widgets/pane.c src/tui/widgets/pane.h \
	src/tui/widgets/sheet.c src/tui/widgets/sheet.h \
	src/tui/widgets/sparkline.c src/tui/widgets/sparkline.h \
	src/tui/widgets/table.c src/tui/widgets/table.h \
	src/tui/views/create.c src/tui/views/create.h \
	src/tui/views/create_arguments.c src/tui/views/create_arguments.h \
	src/tui/views/create_fields.c src/tui/views/create_fields.h \
	src/tui/views/create_options.c src/tui/views/create_options.h \
	src/tui/views/create_preview.c src/tui/views/create_preview.h \
	src/tui/views/decision.c src/tui/views/decision.h \
	src/tui/views/diff.c src/tui/views/diff.h \
	src/tui/views/diff_side.c src/tui/views/diff_side.h \
	src/tui/views/format.c src/tui/views/format.h \
	src/tui/views/kit_detail.c src/tui/views/kit_detail.h \
	src/tui/views/kit_shelf.c src/tui/views/kit_shelf.h \
	src/tui/views/kits.c src/tui/views/kits.h \
	src/tui/views/log_keys.c \
	src/tui/views/log_panel.c src/tui/views/log_panel.h \
	src/tui/views/log_panel_private.h \
	src/tui/views/log_table.c src/tui/views/log_table.h \
	src/tui/views/network.c src/tui/views/network.h \
	src/tui/views/rule_edits.c src/tui/views/rule_edits.h \
	src/tui/views/rules.c src/tui/views/rules.h \
	src/tui/views/sandbox_actions.c src/tui/views/sandbox_actions.h \
	src/tui/views/sandbox_detail.c src/tui/views/sandbox_detail.h \
	src/tui/views/sandbox_gauges.c src/tui/views/sandbox_gauges.h \
	src/tui/views/sandbox_pages.c src/tui/views/sandbox_pages.h \
	src/tui/views/sandbox_row.c src/tui/views/sandbox_row.h \
	src/tui/views/sandbox_values.c src/tui/views/sandbox_values.h \
	src/tui/views/sandboxes.c src/tui/views/sandboxes.h \
	src/tui/views/scope_field.c src/tui/views/scope_field.h \
	src/tui/views/secret_sheet.c src/tui/views/secret_sheet.h \
	src/tui/views/secrets.c src/tui/views/secrets.h \
	src/tui/views/session.c src/tui/views/session.h \
	src/tui/views/traffic_rows.c src/tui/views/traffic_rows.h \
	src/tui/views/values_file.c src/tui/views/values_file.h \
	src/tui/views/traffic.c src/tui/views/traffic.h

themesdir = $(pkgdatadir)/themes
dist_themes_DATA = \
	themes/dark.theme \
	themes/high-contrast.theme \
	themes/light.theme \
	themes/monochrome.theme

check_PROGRAMS += tests/unit/tui_frame tests/unit/tui_traffic tests/unit/tui_widgets

libkitbox_a_SOURCES += src/tui/views/sandbox_edits.c src/tui/views/sandbox_edits.h

libkitbox_a_SOURCES += \
	src/tui/views/author.c src/tui/views/author.h \
	src/tui/views/author_form.c src/tui/views/author_form.h \
	src/tui/views/author_patch.c src/tui/views/author_patch.h \
	src/tui/views/author_source.c src/tui/views/author_source.h \
	src/tui/views/author_trial.c src/tui/views/author_trial.h \
	src/tui/views/author_watch.c src/tui/views/author_watch.h

libkitbox_a_SOURCES += \
	src/tui/views/environment.c src/tui/views/environment.h src/tui/views/environment_save.c
