/* What kits take for granted, and an ordinary image may lack. */
#pragma once

/*
 * Adds user agent with its home, /tmp and the working @directory, each only if it is missing. What
 * cannot be added shows later, in the error of the command that needs it.
 */
void basics_provide(const char *directory);
