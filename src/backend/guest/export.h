/* The root file system as a layer. */
#pragma once

#include "backend/channel/protocol.h"

/*
 * Writes it to stdout as a pax archive, with nothing that is mounted on it, and exits. The
 * request's skip* are paths that are left out. Its "certificate" is cut from the CA bundle.
 */
_Noreturn void export_root(const Message *request);
