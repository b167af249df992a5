/* The process that runs one sandbox. Only supervisor_start() starts it, as `kitbox supervise ID`.
 */
#pragma once

/* Returns the process's exit code. */
int supervisor_main(const char *id);
