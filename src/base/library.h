/*
 * Libraries that are loaded when first used. Linked, they and the dozens behind them would more
 * than double the time that every command takes to start.
 */
#pragma once

#include "base/error.h"

/* For a library that the program can do without: whether it is there. */
bool library_load(const char *soname, GError **error);

/* Ends the program if the function is not to be had, as the dynamic linker would have. */
void *library_find(void **found, const char *soname, const char *name);

/* The function @name, with the type that its header declares. */
#define LIBRARY_FUNCTION(soname, name)                                                             \
	({                                                                                         \
		static void *cached_;                                                              \
		(__typeof__(name) *)library_find(&cached_, soname, #name);                         \
	})
