libkitbox_a_SOURCES += \
	src/core/policy/ask.c src/core/policy/ask.h \
	src/core/policy/check.c src/core/policy/check.h \
	src/core/policy/mode.c src/core/policy/mode.h \
	src/core/policy/organisation.c \
	src/core/policy/preset.c src/core/policy/preset.h \
	src/core/policy/question_file.h \
	src/core/policy/questions.c src/core/policy/questions.h \
	src/core/policy/rule.c \
	src/core/policy/sources.h \
	src/core/policy/log.c src/core/policy/log.h \
	src/core/policy/log_batch.c src/core/policy/log_batch.h \
	src/core/policy/log_format.c \
	src/core/policy/log_scan.c src/core/policy/log_scan.h \
	src/core/policy/log_search.c src/core/policy/log_search.h \
	src/core/policy/log_store.c src/core/policy/log_store.h \
	src/core/policy/log_writer.c src/core/policy/log_writer.h \
	src/core/policy/policy.c src/core/policy/policy.h \
	src/core/policy/review.c src/core/policy/review.h \
	src/core/policy/rules.c src/core/policy/rules.h \
	src/core/policy/rules_edit.c \
	src/core/policy/verdict.c src/core/policy/verdict.h
check_PROGRAMS += tests/unit/policy tests/unit/policy_http tests/unit/policy_log
