/* What every unit test includes: cmocka, and a scratch directory that is also KITBOX_HOME. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

typedef struct Fixture Fixture;

int fixture_setup(void **state);
int fixture_teardown(void **state);
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

/* The path of @name in the scratch directory. The fixture owns it. */
const char *fixture_path(Fixture *fixture, const char *name);

/* Writes @text there, making parent directories, and returns the path. */
const char *fixture_write(Fixture *fixture, const char *name, const char *text);

/* Its arguments as a NULL-terminated array of strings. */
#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Fails unless @text holds @part. */
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);
