/* Starts the image's Docker engine, with no help from any other program in the image. */
#pragma once

/*
 * For a child of init's, as root. Exits with 0 once the engine answers and its socket is @owner's,
 * and otherwise says why on stderr. It waits without limit. The engine outlives it.
 */
_Noreturn void docker_start(const char *owner);
