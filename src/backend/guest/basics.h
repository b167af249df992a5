/* What kits take for granted, and an ordinary image may lack. */
#pragma once

/*
 * Adds user agent with its home, /tmp, the working @directory and the places that are @user's, each
 * only if it is missing. What cannot be added shows later, in the error of the command that needs
 * it.
 */
void basics_provide(const char *user, const char *directory);
